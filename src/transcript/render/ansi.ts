import type { Color, Line, Style } from '../text/line.ts';
import { printableLine } from '../text/printable.ts';
import { lineText } from '../text/spans.ts';

const ATTRIBUTES = { bold: 1, dim: 2, italic: 3, underline: 4, inverse: 7, strike: 9 } as const;
const FOREGROUND = 30;
const BACKGROUND = 40;

function colorCodes(color: Color | undefined, base: number): number[] {
  if (color === undefined) return [];
  if (typeof color === 'number') return color < 8 ? [base + color] : [base + 8, 5, color];
  const rgb = Number.parseInt(color.slice(1), 16);
  return [base + 8, 2, rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff];
}

function styled(text: string, style: Style): string {
  const codes = [
    ...Object.entries(ATTRIBUTES).flatMap(([name, code]) => (style[name as keyof Style] ? [code] : [])),
    ...colorCodes(style.fg, FOREGROUND),
    ...colorCodes(style.bg, BACKGROUND),
  ];
  const shown = codes.length > 0 ? `\x1b[${codes.join(';')}m${text}\x1b[0m` : text;
  return style.link ? `\x1b]8;;${printableLine(style.link)}\x1b\\${shown}\x1b]8;;\x1b\\` : shown;
}

/** The line with its styles as escape sequences, which all end within it. */
export function toAnsi(line: Line): string {
  return line
    .map(({ text, style }) => (style && text ? styled(text, style) : text))
    .join('')
    .trimEnd();
}

export function toPlain(line: Line): string {
  return lineText(line).trimEnd();
}
