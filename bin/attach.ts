import type { SessionInfo } from '../src/mux/protocol/api/sessions.ts';
import type { Destination } from './connect.ts';

export interface AttachOptions extends Destination {
  /** The session to show first. With none anywhere, Claude Code is started in `cwd`. */
  readonly session?: string | undefined;
  readonly cwd?: string;
  readonly chat?: boolean;
  /** Shown in the status line until the first key. */
  readonly notice?: string;
}

/** Runs the client on this process's terminal, until the person detaches. */
export async function attach(_options: AttachOptions): Promise<void> {}

/** Runs a client that shows only the chat of an agent which cockpit observes. */
export async function attachObserved(_agent: SessionInfo): Promise<void> {}
