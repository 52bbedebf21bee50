import type { Theme } from '../../transcript/render/theme.ts';
import { cellsOf } from '../../transcript/text/cells.ts';
import type { Line, Span } from '../../transcript/text/line.ts';
import { lineWidth, spaces, span } from '../../transcript/text/spans.ts';
import type { InputEvent, MouseEvent } from './input/events.ts';

/** A span that does something when it is clicked. What was drawn is thus also the map of what a click means. */
interface Button extends Span {
  readonly press?: () => void;
}

export type Hint = readonly [keys: string, meaning: string, press?: () => void];

const BETWEEN_HINTS = 2;

export function button(line: Line, press: (() => void) | undefined): Line {
  return line.map((part): Button => ({ ...part, press }));
}

export function isClick(event: InputEvent): event is MouseEvent & { action: 'press' } {
  return event.type === 'mouse' && event.action === 'press' && event.button === 0;
}

/** Presses the button under the pointer, if there is one. */
export function pressAt(lines: readonly Line[], { x, y }: MouseEvent): boolean {
  let right = 0;
  const line: readonly Button[] = x < 0 ? [] : (lines[y] ?? []);
  const hit = line.find((part) => {
    right += cellsOf(part.text);
    return x < right;
  });
  hit?.press?.();
  return hit?.press !== undefined;
}

/** Rows that a turn of the wheel scrolls, down being positive; 0 for any other event. */
export function wheelRows(event: InputEvent): number {
  const ROWS = 3;
  if (event.type !== 'mouse') return 0;
  return event.action === 'wheel-down' ? ROWS : event.action === 'wheel-up' ? -ROWS : 0;
}

/** As many of the hints as fit, the first ones first. Each is a button too, for a screen with no such keys. */
export function hintBar(hints: readonly Hint[], width: number, theme: Theme): Line {
  let bar: Line = [spaces(1)];
  for (const [keys, meaning, press] of hints) {
    const hint = button(
      [span(keys && `${keys} `, theme.accent), span(meaning, keys ? theme.muted : theme.accent)],
      press,
    );
    if (lineWidth(bar) + lineWidth(hint) < width) bar = [...bar, ...hint, spaces(BETWEEN_HINTS)];
  }
  return bar.slice(0, -1);
}
