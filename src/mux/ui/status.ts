import type { RunState } from '../../replay/runs/run.ts';
import { type Appearance, type Theme, themeFor } from '../../transcript/render/theme.ts';
import type { Style } from '../../transcript/text/line.ts';
import type { SessionInfo, Status } from '../protocol/api/sessions.ts';

/** Each state has a glyph of its own, one cell wide, so that colour is never needed to tell them apart. */
export interface Look {
  readonly glyph: string;
  readonly label: string;
  readonly style: Style;
}

export type Shown = Status | 'finished' | 'failed' | 'out of step' | 'parked' | 'closed' | 'away';

const LOOKS: Readonly<Record<Shown, readonly [glyph: string, color: keyof Theme]>> = {
  waiting: ['◆', 'warning'],
  finished: ['✓', 'good'],
  working: ['●', 'code'],
  starting: ['◌', 'code'],
  idle: ['○', 'good'],
  failed: ['✗', 'bad'],
  'out of step': ['!', 'warning'],
  exited: ['■', 'muted'],
  asleep: ['☾', 'muted'],
  parked: ['‖', 'muted'],
  away: ['?', 'muted'],
  closed: ['×', 'muted'],
};

export function lookFor(shown: Shown, appearance: Appearance): Look {
  const [glyph, color] = LOOKS[shown];
  return { glyph, label: shown, style: { ...themeFor(appearance)[color], bold: shown === 'waiting' } };
}

/** `unseen` says that it changed out of sight, and has not been looked at since. */
export function shownAs(session: SessionInfo, unseen = false): Shown {
  if (session.desired !== 'warm') return session.desired;
  if (session.away) return 'away';
  if (session.status === 'exited' && session.exitCode) return 'failed';
  if (session.problem && session.status !== 'waiting') return 'out of step';
  if (session.lastTurn?.ok === false && ['idle', 'asleep'].includes(session.status)) return 'failed';
  return session.status === 'idle' && unseen ? 'finished' : session.status;
}

/** A headless run borrows the glyph of the session state that is most like its own. */
export const RUN_SHOWN_AS: Readonly<Record<RunState, Shown>> = {
  queued: 'starting',
  running: 'working',
  succeeded: 'finished',
  failed: 'failed',
  incomplete: 'failed',
  'timed-out': 'failed',
  cancelled: 'exited',
  lost: 'away',
};

export function lookOf(session: SessionInfo, appearance: Appearance, unseen = false): Look {
  return lookFor(shownAs(session, unseen), appearance);
}
