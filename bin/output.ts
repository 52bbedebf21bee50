import { asCockpitError, ExitCode, hasCode, messageOf } from '../src/mux/base/errors.ts';
import { escapeControls, printableLine } from '../src/transcript/text/printable.ts';

/** The text must be printable already. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** One line of JSON. JSON leaves C1 controls and line separators as they are, which terminals and readers of lines act on. */
export function printJson(value: unknown): void {
  print(escapeControls(JSON.stringify(value)));
}

/** A line on standard error, in cockpit's name. */
export function warn(message: string): void {
  process.stderr.write(`cockpit: ${printableLine(message)}\n`);
}

export function fail(error: unknown): void {
  warn(messageOf(error));
  process.exitCode = asCockpitError(error)?.exitCode ?? ExitCode.failed;
}

export function quietOnClosedPipe(): void {
  process.stdout.on('error', (error) => {
    // A terminal that has hung up sends a signal too, and a command may have things to tidy on that.
    if (hasCode(error, 'EIO') && process.stdout.isTTY) return;
    if (!hasCode(error, 'EPIPE')) fail(error);
    process.exit();
  });
}

export function useColor(): boolean {
  return process.stdout.isTTY === true && !process.env.NO_COLOR;
}

/** Prints aligned columns. Cells may hold anything. */
export async function table(rows: readonly (readonly string[])[]): Promise<void> {
  const cells = rows.map((row) => row.map(printableLine));
  // The width model takes longer to load than a listing takes, so plain text goes without it.
  const plain = cells.every((row) => /^[ -~]*$/.test(row.join('')));
  const widthOf = plain
    ? (text: string): number => text.length
    : (await import('../src/transcript/text/width.ts')).widthOf;
  const widths: number[] = [];
  for (const row of cells) for (const [x, cell] of row.entries()) widths[x] = Math.max(widths[x] ?? 0, widthOf(cell));
  const pad = (cell: string, x: number): string => cell + ' '.repeat((widths[x] ?? 0) - widthOf(cell));
  print(cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'));
}
