import type { Theme } from '../../../transcript/render/theme.ts';
import type { Line, Style } from '../../../transcript/text/line.ts';
import { lineWidth, padLine, span, underlay } from '../../../transcript/text/spans.ts';
import { button } from '../hints.ts';
import type { InputEvent } from '../input/events.ts';
import type { TextField } from '../text-field/text-field.ts';
import type { Picture } from '../view.ts';

export interface Button {
  readonly key: string;
  readonly label: string;
  readonly press: () => void;
}

const BUTTON_GAP = '   ';

/** Users' text as one line, whatever it holds. */
export function plain(text: string, style?: Style): Line {
  return [span(text, style)];
}

/** Keys with their meanings, which can be tapped too, on as many rows as they need. */
export function buttonRows(buttons: readonly Button[], width: number, theme: Theme): Line[] {
  const rows: Line[] = [];
  for (const { key, label, press } of buttons) {
    const line = button([{ text: key, style: { ...theme.accent, bold: true } }, { text: ` ${label}` }], press);
    const joined = [...(rows.at(-1) ?? []), { text: BUTTON_GAP }, ...line];
    if (rows.length > 0 && lineWidth(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(line);
  }
  return rows;
}

/** A row of a list. The bar marks the chosen one where there is no colour. */
export function listRow(line: Line, width: number, chosen: boolean, theme: Theme): Line {
  const row = padLine([{ text: chosen ? '▌' : ' ', style: theme.accent }, ...line], width);
  return chosen ? underlay(row, theme.prompt) : row;
}

export function fieldPicture(prompt: Line, field: TextField, width: number): Picture {
  const { lines, cursor } = field.draw(Math.max(1, width - lineWidth(prompt)), 1);
  return { lines: [[...prompt, ...(lines[0] ?? [])]], cursor: { ...cursor, x: cursor.x + lineWidth(prompt) } };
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
