import { styleText } from 'node:util';
import { ExitCode } from '../../src/mux/base/errors.ts';
import { diffLogs } from '../../src/replay/stable/diff-logs.ts';
import { escapeControls } from '../../src/transcript/text/printable.ts';
import { truncate } from '../../src/transcript/text/spans.ts';
import { printLines, useColor } from '../io/output.ts';
import { patternsFrom } from '../io/replay-options.ts';
import type { diffSpec } from '../specs/replay.ts';
import type { Args } from '../specs/spec.ts';

const COLORS: Readonly<Record<string, 'red' | 'green' | 'bold'>> = { '-': 'red', '+': 'green', '@': 'bold' };

export async function run({ a, b, mask, json }: Args<typeof diffSpec>): Promise<number> {
  const differences = await diffLogs(a, b, { masks: patternsFrom(mask) });
  process.exitCode = differences.length > 0 ? ExitCode.failed : ExitCode.ok;
  const lines = differences.flatMap(({ turn, prompt, change, subject, lines }, at) => [
    ...(at === 0 ? [`--- ${a}`, `+++ ${b}`] : []),
    `@@ turn ${turn}${prompt && ` (${truncate(prompt, 40)})`}: ${truncate(subject, 60)} is ${change} @@`,
    ...lines,
  ]);
  const shown = (line: string): string => {
    const color = useColor() ? COLORS[line[0] ?? ''] : undefined;
    return color ? styleText(color, escapeControls(line)) : escapeControls(line);
  };
  await printLines(
    json
      ? differences.map((each) => escapeControls(JSON.stringify(each)))
      : lines.map((line) => shown(line.replaceAll('\t', '    '))),
  );
  return process.exitCode;
}
