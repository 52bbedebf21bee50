import { once } from 'node:events';
import { usageError } from '../src/mux/base/errors.ts';
import { LogError } from '../src/replay/log-error.ts';

/** About a pipe's capacity: fewer writes, and no more held than a slow reader has to catch up on. */
const WRITE_LENGTH = 64 * 1024;

/** Gives input that cannot be read its exit code. */
export async function readingLogs<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof LogError ? usageError(error.code, error.message) : error;
  }
}

/** Prints printable lines no faster than they are read, so that `| head` ends the work early. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  let text = '';
  for (const line of lines) {
    text += `${line}\n`;
    if (text.length < WRITE_LENGTH) continue;
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
    text = '';
  }
  process.stdout.write(text);
}
