import { existsSync, type FSWatcher, rmSync, watch } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Level } from 'level';
import { hasCode, messageOf } from '../protocol/errors.ts';
import { type Daemon, dial, START_TIMEOUT_MS, socketPath } from './dial.ts';
import { type Log, openLog } from './log.ts';
import { makePrivateFolder, type Paths, pathsFor } from './paths.ts';
import { DAEMON_TITLE } from './processes.ts';

export interface DaemonContext {
  readonly paths: Paths;
  readonly log: Log;
  /** Takes the socket away, so that the next command starts a successor. */
  stopListening(): void;
}

const LOCK_RETRY_MS = 25;
/** Lets an `rm -r` finish before its folder is made again. */
const RELISTEN_DELAY_MS = 200;

/** Runs the one process of its kind for this user's state folder. `start` returns what takes each connection. */
export async function runDaemon(
  daemon: Daemon,
  start: (context: DaemonContext) => Promise<(socket: Socket) => void>,
): Promise<void> {
  process.title = DAEMON_TITLE + daemon;
  const paths = pathsFor();
  const log = openLog(paths, daemon);
  process.on('uncaughtException', (error) => log('uncaught', error));
  process.on('SIGHUP', () => {});
  try {
    // Whoever starts a daemon makes the folder, so without it the start is no longer wanted.
    const lock = existsSync(paths.state) && (await takeLock(paths, daemon));
    if (!lock) process.exit(0);
    const listener = new Listener(paths, daemon, log);
    // Naming the lock here keeps it from being collected, which would release it.
    process.on('exit', () => void lock.status);
    listener.open(await start({ paths, log, stopListening: () => listener.close() }));
    log('started');
  } catch (error) {
    log(messageOf(error instanceof Error && error.cause ? error.cause : error));
    process.exit(1);
  }
}

/** Node has no file locks of its own; LevelDB's is one that the system releases however its holder dies. */
async function takeLock(paths: Paths, daemon: Daemon): Promise<Level | null> {
  const folder = join(paths.state, 'locks', daemon);
  makePrivateFolder(folder);
  for (const deadline = performance.now() + START_TIMEOUT_MS; performance.now() < deadline; ) {
    const lock = new Level(folder);
    try {
      await lock.open();
      return lock;
    } catch (error) {
      const { cause } = error as Error;
      // It holds nothing, so one that a crash has damaged is simply made again.
      if (hasCode(cause, 'LEVEL_CORRUPTION')) rmSync(join(folder, 'CURRENT'), { force: true });
      else if (!hasCode(cause, 'LEVEL_LOCKED')) throw error;
    }
    if ((await dial(paths, daemon))?.destroy()) return null;
    await sleep(LOCK_RETRY_MS);
  }
  throw new Error(`another ${daemon} is running but does not answer`);
}

/** Listens on the daemon's socket, and puts it back if it is deleted. */
class Listener {
  private server: Server | undefined;
  private watcher: FSWatcher | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly paths: Paths,
    private readonly daemon: Daemon,
    private readonly log: Log,
  ) {}

  open(accept: (socket: Socket) => void): void {
    const path = socketPath(this.paths, this.daemon);
    this.close();
    makePrivateFolder(this.paths.sockets);
    rmSync(path, { force: true });
    this.server = createServer(accept).listen(path);
    const restore = (): void => {
      if (existsSync(path)) return;
      if (existsSync(join(this.paths.state, 'locks'))) this.open(accept);
      else this.abandon();
    };
    this.watcher = watch(this.paths.sockets, () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(restore, RELISTEN_DELAY_MS);
    });
  }

  close(): void {
    clearTimeout(this.timer);
    this.watcher?.close();
    this.server?.close();
  }

  /** With the whole state folder gone, nobody can reach this process again, and its lock guards nothing. */
  private abandon(): void {
    this.log('the state folder has gone');
    this.watcher?.close();
    process.kill(process.pid, 'SIGTERM');
  }
}
