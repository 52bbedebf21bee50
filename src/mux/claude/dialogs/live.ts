import type { LiveTab, Question } from '../../protocol/api/agents.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import { FREE_TEXT_HINT, type QuestionView } from '../screen/parse.ts';

const NOT_ANSWERED = 'Not answered';

/** The screen may cut a text short, and draws Markdown's marks as style. */
function agrees(shown: string, whole: string): boolean {
  const plain = (text: string): string => withoutWhitespace(text).replace(/[*_`…]|\.\.\./g, '');
  return plain(whole).includes(plain(shown));
}

function shows({ lines, menu }: QuestionView, { question, options }: Question): boolean {
  const fits = ({ index, label }: { index: number; label: string }): boolean =>
    index >= options.length || agrees(label, `${options[index]?.label}${options[index]?.description}`);
  return agrees(lines.join(''), question) && menu.rows.every(fits);
}

/** The tab that the screen is on, or null if it shows some other dialog. */
export function tabOf(view: QuestionView, questions: readonly Question[]): number | null {
  const { bar, review } = view;
  if (
    bar &&
    (bar.tabs.length !== questions.length ||
      !bar.tabs.every(({ header }, at) => agrees(header, questions[at]?.header || header)))
  ) {
    return null;
  }
  if (review) return questions.length;
  const fitting = questions.flatMap((question, at) => (shows(view, question) ? [at] : []));
  // The mark settles it. Without one, as when the bar has scrolled away, the wording has to.
  if (bar && bar.active !== null) return fitting.includes(bar.active) ? bar.active : null;
  return fitting.length === 1 ? (fitting[0] ?? null) : null;
}

export function liveTabOf(view: QuestionView, questions: readonly Question[]): LiveTab | null {
  const tab = tabOf(view, questions);
  if (tab === null) return null;
  const { rows, cursor } = view.menu;
  const answered = view.bar?.tabs.flatMap((each, at) => (each.answered ? [at] : [])) ?? [];
  const count = questions[tab]?.options.length;
  if (count === undefined) {
    return { tab, cursor: null, ticked: [], typed: '', answered, reviewed: reviewedIn(view.lines, questions) };
  }
  const free = rows.find(({ index }) => index === count);
  const typed = [free?.label, free?.description].join(' ').trim();
  return {
    tab,
    cursor: cursor === 'next' ? null : cursor,
    ticked: rows.filter(({ ticked }) => ticked).map(({ index }) => index),
    typed: FREE_TEXT_HINT.test(typed) ? '' : typed,
    answered,
  };
}

/** The review lists `Header:  answer` in the questions' order, and wraps long answers. */
function reviewedIn(lines: readonly string[], questions: readonly Question[]): string[] {
  const answers = questions.map(() => '');
  let tab = -1;
  for (const line of lines) {
    const next = questions.findIndex(({ header }, at) => at > tab && line.startsWith(`${header}:`));
    if (next >= 0) tab = next;
    const text = next < 0 ? line : line.slice(`${questions[next]?.header}:`.length);
    if (tab >= 0) answers[tab] = `${answers[tab]} ${text.trim()}`.trim();
  }
  return answers.map((answer) => (answer === NOT_ANSWERED ? '' : answer));
}

/** What earlier screens showed of a dialog's questions, with what this one adds. */
export function learnQuestions(view: QuestionView, known: readonly Question[]): Question[] {
  const { bar, menu, lines, review } = view;
  if (!bar) return [...known];
  const whole = !review && !menu.cut && menu.rows[0]?.index === 0 && menu.rows.length > 1;
  return bar.tabs.map(({ header }, at) => {
    if (!whole || at !== bar.active) return known[at] ?? { header, question: '', multiSelect: false, options: [] };
    const options = menu.rows.slice(0, -1).map(({ label, description }) => ({ label, description }));
    return { header, question: lines.join(' '), multiSelect: menu.rows[0]?.boxed ?? false, options };
  });
}
