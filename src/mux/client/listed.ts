import { nextMatch } from '../base/listeners.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Workspace } from './workspace.ts';

const LISTING_TIMEOUT_MS = 5000;

/** A session that has just been made reaches the client's list a moment after the reply, or from another host a little later. */
export async function whenListed(workspace: Workspace, made: SessionInfo): Promise<SessionInfo> {
  const find = (): SessionInfo | undefined => workspace.sessions.get(made.id);
  return (await nextMatch((listener) => workspace.onSessionChange(listener), find, LISTING_TIMEOUT_MS)) ?? made;
}
