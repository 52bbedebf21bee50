import { once } from 'node:events';

/** About a pipe's capacity: fewer writes, and no more held than a slow reader has to catch up on. */
const WRITE_LENGTH = 64 * 1024;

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
