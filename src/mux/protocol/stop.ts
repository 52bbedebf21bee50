import { setTimeout as sleep } from 'node:timers/promises';
import { dial } from '../host/dial.ts';
import type { Paths } from '../host/paths.ts';
import { processEntry } from '../host/process-table.ts';
import type { CockpitApi } from './api/index.ts';
import { dialServer, helloFrom } from './connect.ts';
import { Peer } from './peer.ts';

const POLL_MS = 10;

/**
 * Stops the server, and with `agents` the keeper too, and resolves once they have gone: to false if there was nothing
 * to stop. It works across versions of the protocol, since it is the remedy for a mismatch.
 */
export async function stopServer(
  paths: Paths,
  { agents, env = process.env }: { agents: boolean; env?: NodeJS.ProcessEnv },
): Promise<boolean> {
  let socket = await dial(paths, 'server');
  for (const orphan of agents ? (['keeper', 'runner'] as const) : []) {
    if (!socket && (await dial(paths, orphan))?.destroy()) socket = await dialServer(paths, { env });
  }
  if (!socket) return false;

  const server = new Peer<CockpitApi>(socket, socket);
  await server.call('hello', helloFrom(env));
  const { pid, keeperPid } = await server.call('server.status', {});
  await server.call('server.stop', { agents });
  await server.closed;
  while (processEntry(pid) || (agents && keeperPid !== null && processEntry(keeperPid))) await sleep(POLL_MS);
  return true;
}
