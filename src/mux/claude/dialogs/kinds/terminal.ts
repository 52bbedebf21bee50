import type { DialogDisplay, DialogOf } from './kind.ts';

/** The fallback: Claude Code waits at something that no other kind recognises, so only a person can answer it. */
export const terminal: DialogDisplay<DialogOf<'terminal'>> = {
  verb: 'answer',
  subject: () => 'in the terminal',
  request: () => ({ tool: null, input: null }),
  card: () => ({
    layout: 'options',
    title: 'Needs you in the terminal',
    body: { format: 'text', text: 'Claude Code shows something that can only be answered there.' },
    options: [{ label: 'Go to the terminal', action: 'show-terminal' }],
    cursor: 0,
  }),
};
