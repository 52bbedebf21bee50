import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { hasCode, messageOf } from './errors.ts';
import { DAEMON_TITLE } from './processes.ts';

/** Starts the line on which a daemon tells its starter why it is giving up. Its log may be on a disk that is full. */
export const LAST_WORDS = 'cockpit: ';

/** Resolves once a daemon's process has ended: to the cause, or to null if it only stepped down or was killed. */
export async function failureOf(child: ChildProcess): Promise<string | null> {
  const said = child.stderr ? text(child.stderr).catch(() => '') : '';
  const error = await new Promise((resolve) => child.on('error', resolve).on('exit', () => resolve(null)));
  if (error) return causeOf(error);
  const { exitCode, signalCode } = child;
  if (exitCode === 0 || signalCode === 'SIGKILL' || signalCode === 'SIGTERM') return null;

  // Without last words, it is Node's own report of a crash.
  const line = new RegExp(`^(?:${LAST_WORDS}|\\w*Error\\b.*?: |FATAL ERROR: )(.+)`, 'm').exec(await said)?.[1];
  const ending = signalCode ? `it was ended by ${signalCode}` : `it exited with code ${exitCode}`;
  return withRemedy(line ?? (await said).trim().split('\n')[0] ?? '') || ending;
}

function causeOf(error: unknown): string {
  if (hasCode(error, 'ENOENT') && !existsSync(process.execPath)) return nodeRemoved();
  if (hasCode(error, 'EAGAIN')) return 'too many processes are running; raise "ulimit -u"';
  return withRemedy(messageOf(error));
}

function nodeRemoved(): string {
  const remedy = process.title.startsWith(DAEMON_TITLE) ? 'run "cockpit server restart"' : 'start cockpit again';
  return `the Node that cockpit is running on, ${process.execPath}, is no longer installed; ${remedy}`;
}

function withRemedy(cause: string): string {
  return /EMFILE|too many open files/i.test(cause) ? `too many open files; raise "ulimit -n" (${cause})` : cause;
}
