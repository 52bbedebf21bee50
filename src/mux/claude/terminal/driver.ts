import type { OpenDialog } from '../dialogs/tracker.ts';
import type { LiveStatus } from '../observe/status.ts';
import type { ScreenView } from '../screen/parse.ts';

export const Key = {
  enter: '\r',
  escape: '\x1b',
  space: ' ',
  tab: '\t',
  backTab: '\x1b[Z',
  up: '\x1b[A',
  down: '\x1b[B',
  backspace: '\x7f',
  deleteToStart: '\x15',
  deleteToEnd: '\x0b',
  clear: '\x03',
  stash: '\x13',
} as const;

/** How long Claude Code may take to react to a key, on a machine that is very busy. */
export const KEY_TIMEOUT_MS = 10_000;

/** The code of a watch whose process has ended. */
export const ENDED = 'ended';

/** An agent at one moment. */
export interface Snapshot {
  readonly view: ScreenView;
  /** As Claude Code reports it. */
  readonly status: LiveStatus;
  readonly open: OpenDialog | null;
  /** Names the dialog on the screen, whatever is known of it from elsewhere. */
  readonly shownId: string | null;
  /** Names the spell of waiting, which may hold several dialogs in a row. */
  readonly waitId: string | null;
  /** What the terminal shows in place of the conversation, if anything. Keys would go there. */
  readonly elsewhere: 'job list' | 'another job' | 'subagent' | null;
  /** How long it has been idle with a process that holds the conversation, or 0. */
  readonly idleMs: number;
  /** What is wrong, and what to do. */
  readonly problem: string | null;
}

/** What it takes to work Claude Code's terminal as a person would: to press keys, and to look. */
export interface TerminalDriver {
  press(keys: string): Promise<void>;
  /** The first sight that passes the test, or the last if time runs out. Throws once the process has gone. */
  waitFor(test: (sight: Snapshot) => unknown, patienceMs: number): Promise<Snapshot>;
}

export function takeSnapshot(hands: TerminalDriver): Promise<Snapshot> {
  return hands.waitFor(() => true, 0);
}
