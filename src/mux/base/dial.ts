import type { ChildProcess } from 'node:child_process';
import { createConnection, type OnReadOpts, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CockpitError } from './errors.ts';
import { makePrivateFolder, type Paths } from './paths.ts';
import { failureOf } from './start-failure.ts';

export const DAEMONS = ['server', 'keeper', 'runner'] as const;
export type Daemon = (typeof DAEMONS)[number];

export const NOT_STARTED = 'not-started';

/** Long enough for a busy machine, and for a predecessor to finish stopping. */
export const START_TIMEOUT_MS = 30_000;
const RETRY_MS = 10;

export function socketPath(paths: Paths, daemon: Daemon): string {
  return join(paths.sockets, `${daemon}.sock`);
}

/** Resolves to null if nothing listens there. */
export function dial(paths: Paths, daemon: Daemon, onread?: OnReadOpts): Promise<Socket | null> {
  // An environment is about to be sent, so the folder must not be one that another user laid out.
  makePrivateFolder(paths.sockets);
  return new Promise((resolve) => {
    const socket = createConnection({ path: socketPath(paths, daemon), onread }, () => resolve(socket));
    socket.once('error', () => resolve(null));
  });
}

/** Connects to a daemon, starting it first if need be. Of several that start at once, all but one step down. */
export async function dialOrStart(
  paths: Paths,
  daemon: Daemon,
  start: () => ChildProcess,
  signal?: AbortSignal,
): Promise<Socket> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  let child: ChildProcess | undefined;
  let failure: string | null = null;
  try {
    while (performance.now() < deadline) {
      const socket = await dial(paths, daemon);
      if (socket) return socket;
      if (failure) break;
      signal?.throwIfAborted();
      if (!child) {
        child = start();
        void failureOf(child).then((cause) => {
          [child, failure] = [undefined, cause];
        });
      }
      await sleep(RETRY_MS);
    }
  } finally {
    child?.stderr?.destroy();
  }
  const cause = failure ?? `it did not answer in ${START_TIMEOUT_MS / 1000} s; run "cockpit server restart"`;
  throw new CockpitError(NOT_STARTED, `the ${daemon} did not start: ${cause}`);
}
