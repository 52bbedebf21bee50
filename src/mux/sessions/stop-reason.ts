import type { PaneState } from '../protocol/api/keeper.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';

/** Why a session has no process. */
export interface StopReason {
  readonly status: 'asleep' | 'exited';
  readonly since: number;
  readonly exitCode: number | null;
  readonly note: string | null;
  /** The person has been told that its conversation is gone, so it may start a new one when next asked to. */
  readonly toldOfLoss?: boolean;
  /** Cockpit has ended any background job of its own, so one that runs in its conversation now is someone else's. */
  readonly jobEnded?: boolean;
}

type Kind = SessionInfo['kind'];
type Exit = NonNullable<PaneState['exit']>;

/** The wait before each resume of a Claude Code that keeps crashing. After the last, it is left for a person. */
export const RESUME_DELAYS_MS = [500, 2000, 8000];
/** A process that lasted this long was not part of a run of crashes. */
export const STEADY_MS = 60_000;
/** Shells report a death by signal as this plus its number. */
const SIGNAL_BASE = 128;

/** Cockpit ended the process, or lost it. Only Claude Code can go on where it stopped, so only it sleeps. */
export function stopped(kind: Kind, note: string | null): StopReason {
  return { status: kind === 'claude' ? 'asleep' : 'exited', since: Date.now(), exitCode: null, note };
}

export function exitCodeOf({ code, signal }: Exit): number {
  return signal ? SIGNAL_BASE + signal : code;
}

/** One that fails before it is ready was started wrongly, or declined by the person, and would only fail again. */
export function isCrash(kind: Kind, exit: Exit, wasReady: boolean): boolean {
  const code = exitCodeOf(exit);
  return kind === 'claude' && !exit.ended && code !== 0 && (wasReady || code > SIGNAL_BASE);
}

export function restAfter(kind: Kind, exit: Exit | null | undefined): StopReason {
  if (!exit) return stopped(kind, 'its process was lost with the keeper, as in a reboot');
  if (exit.ended) return stopped(kind, null);
  return { status: 'exited', since: Date.now(), exitCode: exitCodeOf(exit), note: null };
}

export function restAfterCrash(exit: Exit, crashes: number): StopReason {
  const exitCode = exitCodeOf(exit);
  return crashes > RESUME_DELAYS_MS.length
    ? { status: 'exited', since: Date.now(), exitCode, note: `it crashed ${crashes} times in a row` }
    : stopped('claude', `it crashed with exit code ${exitCode}`);
}

/** The pane's process has gone, as after `/background`, and the conversation goes on without it. */
export function restAfterHandover(exit: Exit, exits: number): StopReason {
  const rest = stopped('claude', 'it goes on as a background job of Claude Code');
  return exits > RESUME_DELAYS_MS.length ? { ...rest, status: 'exited', exitCode: exitCodeOf(exit) } : rest;
}
