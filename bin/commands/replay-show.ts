import { statSync } from 'node:fs';
import { CockpitError, usageError } from '../../src/mux/base/errors.ts';
import { DAMAGE_MESSAGES, sourceName } from '../../src/replay/log-error.ts';
import { readChat } from '../../src/replay/read.ts';
import { rawLines } from '../../src/replay/show/raw-lines.ts';
import { escapeControls } from '../../src/transcript/text/printable.ts';
import { printLines, useColor, warn } from '../io/output.ts';
import type { showSpec } from '../specs/replay.ts';
import type { Args } from '../specs/spec.ts';

type ShowArgs = Args<typeof showSpec>;

const MIN_WIDTH = 10;
const MAX_WIDTH = 1000;

export async function run(args: ShowArgs): Promise<void> {
  const { json, raw, markdown, width, expect, update, file } = args;
  if (markdown && (json || raw)) throw usageError('usage', '--markdown cannot go with --json or --raw');
  if (args.digest && (json || raw || markdown)) throw usageError('usage', '--digest goes only with plain text');
  if (update && expect === undefined) throw usageError('usage', '--update needs --expect GOLDEN, the file to write');
  if (width !== undefined && !(Number.isInteger(width) && width >= MIN_WIDTH && width <= MAX_WIDTH)) {
    throw usageError('usage', `--width is a whole number from ${MIN_WIDTH} to ${MAX_WIDTH}`);
  }
  if (update && expect !== undefined && isSameFile(file, expect)) {
    throw usageError('usage', '--update would overwrite the log itself; give --expect another file');
  }
  await (expect === undefined ? show(args) : compare(args, expect));
}

async function show(args: ShowArgs): Promise<void> {
  for await (const lines of outputOf(args, process.stdout.isTTY)) await printLines(lines);
}

async function compare(args: ShowArgs, golden: string): Promise<void> {
  const { differenceFrom, writeGolden } = await import('../../src/replay/show/golden.ts');
  let output = '';
  for await (const lines of outputOf(args, false)) for (const line of lines) output += `${line}\n`;
  if (args.update) return writeGolden(golden, output);
  const difference = await differenceFrom(golden, output, sourceName(args.file));
  if (difference.length === 0) return;
  const failure = new CockpitError(
    'differs',
    `${sourceName(args.file)} differs from ${golden}; --update accepts the change`,
  );
  // Set first, so that it holds when the reader of the difference leaves early.
  process.exitCode = failure.exitCode;
  await printLines(difference);
  throw failure;
}

async function* outputOf(
  { file, json, raw, markdown, expand, digest, width }: ShowArgs,
  onTerminal: boolean,
): AsyncGenerator<Iterable<string>> {
  if (raw) return yield* rawLines(file);
  const { items, summary, damage } = await readChat(file);
  for (const { code, line } of damage) warn(`${sourceName(file)}:${line}: ${DAMAGE_MESSAGES[code]}`);
  if (items.length === 0 && onTerminal) warn(`${sourceName(file)} holds no conversation; --raw shows its records`);
  if (json) yield items.map((item) => escapeControls(JSON.stringify(item)));
  else if (markdown) {
    const { renderMarkdown } = await import('../../src/replay/show/markdown.ts');
    yield renderMarkdown(items, { expand }).split('\n').slice(0, -1);
  } else {
    const { chatLines: textLines } = await import('../../src/replay/show/text.ts');
    const columns = (onTerminal && process.stdout.columns) || undefined;
    yield textLines(items, {
      width: width ?? columns,
      color: onTerminal && useColor(),
      expand,
      digest,
      cwd: summary.cwd,
    });
  }
}

function isSameFile(...paths: [string, string]): boolean {
  const [a, b] = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}
