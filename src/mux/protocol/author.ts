import { existsSync } from 'node:fs';
import { dial } from '../base/dial.ts';
import type { Paths } from '../base/paths.ts';
import type { Author } from './api/author.ts';
import { greet, helloFrom } from './connect.ts';

/** A server that hangs here must not keep a person from another host. */
const ASK_TIMEOUT_MS = 2000;

/** Completes "allowed by …". */
export function describeAuthor({ kind, device, agents: [agent], pane }: Author): string {
  if (agent) return `the agent ${agent.name}${pane === null ? '' : `, through ${pane}`}`;
  return kind === 'script' && pane !== null ? `a script in ${pane}` : `a ${kind} on ${device}`;
}

/** Who this host's server takes this process for, if one is running and can tell. */
export async function localAuthor(paths: Paths, env: NodeJS.ProcessEnv): Promise<Author | undefined> {
  // Dialling makes the state folder, which a machine that only reaches others need not have.
  if (!existsSync(paths.sockets)) return undefined;
  const socket = await dial(paths, 'server').catch(() => null);
  if (!socket) return undefined;
  const timer = setTimeout(() => socket.destroy(), ASK_TIMEOUT_MS);
  try {
    return await (await greet(socket, socket, helloFrom(env, { readOnly: true }))).call('caller.author', {});
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
