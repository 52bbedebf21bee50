import type { Action, Outcome } from './api/intent.ts';
import type { SessionInfo } from './api/sessions.ts';

/** As many digits of an id as are shown, and the fewest that are taken for one. */
export const SHORT_ID_LENGTH = 8;

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer.trim());
}

export function isClosing(action: Action): boolean {
  return action === 'close' || action === 'done';
}

/** A name that says which host, when that is not this one. */
export function fullName({ name, host, local }: SessionInfo): string {
  return local ? name : `${host}:${name}`;
}

/** Such as "Close api?". The command line and the attached client ask in the same words. */
export function questionFor(action: Action, sessions: readonly SessionInfo[]): string {
  const what = sessions.length === 1 && sessions[0] ? fullName(sessions[0]) : `${sessions.length} sessions`;
  const questions = { close: `Close ${what}?`, done: `Close ${what} as done?`, park: `Park ${what}?` };
  return action === 'reopen' ? `Reopen ${what}?` : questions[action];
}

/** What a person should know of a session before deciding on it: above all, whether it is at work. */
export function situationOf(session: SessionInfo): string {
  const { desired, status, background, kind } = session;
  const name = `${fullName(session)}${session.disposable ? ' (disposable)' : ''}`;
  if (desired === 'closed') return `${name} was closed ${ago(session.statusSince)}.`;
  if (desired === 'parked') return `${name} is parked.`;
  if (!session.local && session.pid === null) return `${name} is on another host, and may be working.`;
  if (status === 'exited') return `${name} has exited.`;
  if (kind === 'plain') return `${name} is running.`;
  if (status === 'working') return `${name} is working right now.`;
  if (status === 'waiting') return `${name} is in the middle of a turn, waiting for you.`;
  return background > 0 ? `${name} is working in the background.` : `${name} is ${status}.`;
}

function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours ago` : `${Math.floor(minutes / 60 / 24)} days ago`;
}

export function reportOf(action: Action, { session, changed }: Outcome): string {
  const name = fullName(session);
  const pending = session.undelivered ? `; not yet delivered to ${session.host}` : '';
  if (!changed) return `${name} is already ${session.desired}${pending}`;
  return `${name} is ${{ close: 'closed', done: 'done', park: 'parked', reopen: 'reopened' }[action]}${pending}`;
}
