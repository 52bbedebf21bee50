import type { Question } from '../protocol/api/agents.ts';

function question(header: string, text: string, options: Record<string, string>, multiSelect = false): Question {
  const listed = Object.entries(options).map(([label, description]) => ({ label, description }));
  return { question: text, header, multiSelect, options: listed };
}

export const QUESTIONS: readonly Question[] = [
  question('Database', 'Which database should the shop use?', {
    PostgreSQL: 'Relational, runs as a server',
    SQLite: 'A single file, no server',
    MongoDB: 'Document store',
  }),
  question(
    'Payments',
    'Which payment methods do you want to accept?',
    { Card: 'Visa and Mastercard', PayPal: 'Redirects to PayPal', Invoice: 'Pay within 30 days' },
    true,
  ),
  question('Hosting', 'Where will it be deployed?', { Cloud: 'A managed platform', 'On-premises': 'Your own servers' }),
];

/** Long and wide text, which wraps. */
export const WIDE_QUESTIONS: readonly Question[] = [
  question(
    'Recalc plan',
    'The checkout page recomputes the total on every keystroke, which is slow for large carts. Which of these strategies should replace it, given that prices can change while the page is open?',
    {
      'Debounce the recalculation and keep the present code (Recommended)':
        'Waits 300 ms after the last keystroke before it recomputes, so that typing stays smooth even with several hundred items in the cart',
      'Server side': 'Ask the server',
    },
  ),
  question('Page layout', 'Which layout do you prefer?', { Sidebar: 'Cart on the right', Stacked: 'Cart below' }),
  question(
    'Languages 語',
    'Which languages? 言語は?',
    { English: 'Default', 日本語: 'Japanese', Deutsch: 'German', Français: 'French' },
    true,
  ),
  question('Release date', 'Release when?', { Now: 'Today', Later: 'Next week' }),
];
