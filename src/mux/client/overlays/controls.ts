import type { Theme } from '../../../transcript/render/theme.ts';
import type { Line, Style } from '../../../transcript/text/line.ts';
import { printableLine } from '../../../transcript/text/printable.ts';
import { lineWidth, padLine, span, underlay } from '../../../transcript/text/spans.ts';
import { graphemesOf, widthOf } from '../../../transcript/text/width.ts';
import type { InputEvent } from '../input/events.ts';
import type { Picture } from '../views/view.ts';
import type { Tappable } from './boxes.ts';

export interface Button {
  readonly key: string;
  readonly label: string;
  readonly press: () => void;
}

/** More than any name or filter needs. */
const MAX_FIELD_LENGTH = 1024;
const BUTTON_GAP = '   ';

/** Users' text as one line, whatever it holds. */
export function plain(text: string, style?: Style): Line {
  return [span(text, style)];
}

export function tappable(line: Line, onTap: () => void): Tappable[] {
  return line.map((part) => ({ ...part, onTap }));
}

/** Keys with their meanings, which can be tapped too, on as many rows as they need. */
export function buttonRows(buttons: readonly Button[], width: number, theme: Theme): Line[] {
  const rows: Line[] = [];
  for (const { key, label, press } of buttons) {
    const button = tappable([{ text: key, style: { ...theme.accent, bold: true } }, { text: ` ${label}` }], press);
    const joined = [...(rows.at(-1) ?? []), { text: BUTTON_GAP }, ...button];
    if (rows.length > 0 && lineWidth(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(button);
  }
  return rows;
}

/** A row of a list. The bar marks the chosen one where there is no colour. */
export function listRow(line: Line, width: number, chosen: boolean, theme: Theme): Line {
  const row = padLine([{ text: chosen ? '▌' : ' ', style: theme.accent }, ...line], width);
  return chosen ? underlay(row, theme.prompt) : row;
}

/** A one-line field after an event, or null if the event is not typing. */
export function typedInto(text: string, event: InputEvent): string | null {
  if (event.type === 'mouse') return null;
  if (event.type === 'key' && event.name === 'BSpace') return graphemesOf(text).slice(0, -1).join('');
  if (event.type === 'key' && event.name === 'C-u') return '';
  if (event.type === 'key' && event.name === 'C-w') return text.replace(/\S*\s*$/, '');
  if (event.type === 'key' && /^(Enter|Tab|[CM]-.+)$/.test(event.name)) return null;
  return event.text ? printableLine((text + event.text).slice(0, MAX_FIELD_LENGTH)) : null;
}

/** Shows the end of the text, where the cursor is. */
export function field(prompt: Line, text: string, width: number): Picture {
  const shown = graphemesOf(text);
  let x = lineWidth(prompt) + widthOf(text);
  while (x >= width && shown.length > 0) x -= widthOf(shown.shift() ?? '');
  return { lines: [[...prompt, { text: shown.join('') }]], cursor: { x: Math.min(x, width - 1), y: 0, shape: 0 } };
}

/** Whether the text has every word of the filter, in any letter case. */
export function matcherFor(filter: string): (text: string) => boolean {
  const words = filter.normalize().toLowerCase().split(' ');
  return (text) => {
    const folded = text.normalize().toLowerCase();
    return words.every((word) => folded.includes(word));
  };
}

export function isCancel(event: InputEvent): boolean {
  return event.type === 'key' && ['Escape', 'C-c', 'C-g'].includes(event.name);
}
