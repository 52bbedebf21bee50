import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DaemonContext } from '../base/daemon.ts';
import { connectToServer } from '../protocol/connect.ts';
import { serveApi } from '../protocol/dispatch.ts';
import type { Handlers } from '../protocol/method.ts';
import { RunQueue } from './queue.ts';
import type { RunnerApi } from './runner-api.ts';

const TICK_MS = 1000;
/** It stays this long with nothing to do, so that runs in a row share one start. */
const LINGER_MS = 5000;

/** The runner holds what must outlive a server and may not be written down: environments, the queue, exit codes. */
export async function startRunner({ paths, log, stopListening }: DaemonContext): Promise<(socket: Socket) => void> {
  const queue = new RunQueue(paths, log);
  let busyAt = performance.now();

  async function stop(): Promise<void> {
    stopListening();
    await queue.cancelAll();
    setImmediate(() => process.exit(0));
  }
  process.on('SIGTERM', stop);

  setInterval(() => {
    queue.tidy();
    if (!queue.isEmpty) busyAt = performance.now();
    else if (performance.now() - busyAt > LINGER_MS) void stop();
  }, TICK_MS);

  // The server carries events to the store, and on a worker nobody may come to start one that has died.
  async function keepServerAlive(): Promise<never> {
    for (;;) {
      await sleep(TICK_MS);
      if (queue.isEmpty) continue;
      const server = await connectToServer(paths, { readOnly: true, reconnecting: true }).catch(() => null);
      await server?.closed;
    }
  }
  void keepServerAlive();

  const handlers: Handlers<RunnerApi> = {
    submit({ concurrency, ...submission }) {
      queue.limit(concurrency);
      queue.add(submission);
    },
    limit: ({ concurrency }) => queue.limit(concurrency),
    cancel: ({ id }) => queue.cancel(id),
    stores: () => queue.stores,
    stop,
  };
  return (socket) => void serveApi<RunnerApi>(socket, handlers, log);
}
