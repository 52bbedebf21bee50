import { createInterface } from 'node:readline';
import { printableLine } from '../../src/transcript/text/printable.ts';

export { isYes } from '../../src/mux/protocol/decisions.ts';

/** The line that the person types in answer; empty if they end the input instead. */
export async function ask(question: string): Promise<string> {
  showToPerson(`${printableLine(question).trimEnd()} `);
  // The terminal's own line editing is enough, and leaves no mode to restore after Ctrl-C.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

/** To the person, wherever the output has been sent. The text must be printable already. */
export function showToPerson(text: string): void {
  (process.stderr.isTTY ? process.stderr : process.stdout).write(text);
}
