import { dial } from '../src/mux/base/dial.ts';
import { hasCode, usageError } from '../src/mux/base/errors.ts';
import { type Paths, pathsFor } from '../src/mux/base/paths.ts';
import { PANE_VARIABLE } from '../src/mux/base/processes.ts';
import type { Connection } from '../src/mux/protocol/connect.ts';
import { withServer } from './connect.ts';

interface Target {
  readonly session?: string | undefined;
  readonly chat?: boolean | undefined;
  readonly host?: string | undefined;
  readonly paths?: Paths;
}

/** In a pane of the same cockpit, moves the client around it, where a second one would nest. Says whether it did. */
export async function switchOuterClient({ session, chat = false, host, paths = pathsFor() }: Target): Promise<boolean> {
  const pane = process.env[PANE_VARIABLE];
  if (!pane || !(await dial(paths, 'server'))?.destroy()) return false;
  return withServer({ paths }, async (server) => {
    if (!(await canShow(server, host))) return false;
    if (session === undefined) {
      throw usageError('nested', `this is inside cockpit: name a session to go to, or unset ${PANE_VARIABLE} to nest`);
    }
    const { id } = await withServer({ host, paths }, (owner) => owner.call('sessions.get', { session }));
    return (chat || id !== pane) && server.call('panes.switch', { to: id, chat });
  });
}

async function canShow(server: Connection, host: string | undefined): Promise<boolean> {
  const hasClient = await server.call('panes.hasClient', {}).catch((error) => {
    if (!hasCode(error, 'unknown-method')) throw error;
  });
  if (!hasClient || host === undefined) return hasClient === true;
  return (await server.call('hosts.list', {})).some((added) => added.host.toLowerCase() === host.toLowerCase());
}
