import type { Line, Span } from '../../../transcript/text/line.ts';
import { graphemesOf, widthOf } from '../../../transcript/text/width.ts';

export function lineWidth(line: Line): number {
  return line.reduce((sum, span) => sum + widthOf(span.text), 0);
}

export function truncate(line: Line, width: number): Line {
  if (lineWidth(line) <= width) return line;
  const kept: Span[] = [];
  let room = width - 1;
  for (const span of room < 0 ? [] : line) {
    let text = '';
    for (const grapheme of graphemesOf(span.text)) {
      room -= widthOf(grapheme);
      if (room < 0) return [...kept, { ...span, text: `${text}…` }];
      text += grapheme;
    }
    kept.push(span);
  }
  return kept;
}

export function pad(line: Line, width: number): Line {
  return [...line, { text: ' '.repeat(Math.max(0, width - lineWidth(line))) }];
}

export function wrap(line: Line, width: number): Line[] {
  const rows: Span[][] = [[]];
  for (const span of line) {
    for (const text of span.text.split(/(?<= )/)) {
      const row = rows.at(-1) ?? [];
      if (row.length > 0 && lineWidth(row) + widthOf(text.trimEnd()) > width) rows.push([{ ...span, text }]);
      else row.push({ ...span, text });
    }
  }
  return rows;
}
