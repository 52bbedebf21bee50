import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createConnection, type OnReadOpts, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CockpitError } from '../protocol/errors.ts';
import { logFile } from './log.ts';
import { makePrivateFolder, type Paths } from './paths.ts';

export type Daemon = 'server' | 'keeper' | 'runner';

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
export async function dialOrStart(paths: Paths, daemon: Daemon, start: () => ChildProcess): Promise<Socket> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  let child: ChildProcess | undefined;
  while (performance.now() < deadline) {
    const socket = await dial(paths, daemon);
    if (socket) return socket;
    if (child?.exitCode) break;
    if (!child || child.exitCode === 0 || child.signalCode) child = start().on('error', () => {});
    await sleep(RETRY_MS);
  }
  throw new CockpitError('not-started', `the ${daemon} did not start: ${lastWords(logFile(paths, daemon), child)}`);
}

function lastWords(log: string, child: ChildProcess | undefined): string {
  try {
    const mark = `[${child?.pid}] `;
    const line = readFileSync(log, 'utf8')
      .split('\n')
      .findLast((entry) => entry.includes(mark));
    if (line) return line.slice(line.indexOf(mark) + mark.length);
  } catch {
    // It could not even write its log.
  }
  return `is the disk full? See ${log}`;
}
