import { toAnsi } from '../../transcript/render/output.ts';
import { BOLD, themeFor } from '../../transcript/render/theme.ts';
import { counted } from '../../transcript/render/words.ts';
import type { Line } from '../../transcript/text/line.ts';
import type { CheckReport, FileReport } from '../check/report.ts';
import { driftPhrase, shownPath, totalsLine } from './words.ts';

const { good, bad, warning, muted } = themeFor(undefined);
/** Of one code in one file; the other formats list more. */
const MAX_SHOWN = 10;

export function pretty(report: CheckReport, color: boolean): string[] {
  const failsByWarnings = !report.ok && report.files.every(({ errors }) => errors === 0);
  const totals = `${report.ok ? '✓' : '✗'} ${totalsLine(report)}${failsByWarnings ? ' (strict)' : ''}`;
  const lines: Line[] = [
    ...report.files.flatMap(fileLines),
    ...driftLines(report),
    [],
    [{ text: totals, style: { ...(report.ok ? good : bad), ...BOLD } }],
  ];
  return lines.map((line) => (color ? toAnsi(line) : line.map(({ text }) => text).join('')));
}

function fileLines(file: FileReport): Line[] {
  const sign = !file.ok
    ? { text: '✗', style: bad }
    : file.warnings
      ? { text: '!', style: warning }
      : { text: '✓', style: good };
  const facts = file.format === 'unknown' ? '' : `  ${file.format}, ${counted(file.records, 'record')}`;
  const lines: Line[] = [[sign, { text: ` ${shownPath(file)}` }, { text: facts, style: muted }]];
  const shown = new Map<string, number>();
  for (const { line, severity, code, message } of file.problems) {
    const count = shown.get(code) ?? 0;
    shown.set(code, count + 1);
    if (count >= MAX_SHOWN) continue;
    lines.push([
      { text: `  ${shownPath(file)}:${line}: `, style: muted },
      { text: severity, style: severity === 'error' ? bad : warning },
      { text: `: ${message} ` },
      { text: `[${code}]`, style: muted },
    ]);
  }
  const more = file.errors + file.warnings - (lines.length - 1);
  return more > 0
    ? [...lines, [{ text: `  … and ${counted(more, 'more problem')} of these kinds`, style: muted }]]
    : lines;
}

function driftLines({ drift }: CheckReport): Line[] {
  return drift.flatMap((entry, index): Line[] => {
    const release = entry.version === 'unknown' ? 'an unknown version' : `Claude Code ${entry.version}`;
    const heading =
      drift[index - 1]?.version === entry.version ? [] : [[], [{ text: `Drift in ${release}`, style: BOLD }]];
    return [...heading, [{ text: `  ${driftPhrase(entry)}` }]];
  });
}
