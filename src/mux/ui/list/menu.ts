// What flat lists with one chosen row share: the picker and the dashboard.

import type { Theme } from '../../../transcript/render/theme.ts';
import { foldCase } from '../../../transcript/text/fold-case.ts';
import type { Line, Span } from '../../../transcript/text/line.ts';
import { padLine, underlay } from '../../../transcript/text/spans.ts';
import { clamp } from '../scrolling.ts';

/** The left margin of a row in any list. A bar marks the selection even where there is no colour. */
export function selectionMargin(isSelected: boolean, theme: Theme): Span {
  return isSelected ? { text: '▌', style: theme.accent } : { text: ' ' };
}

export function menuRow(line: Line, width: number, isSelected: boolean, theme: Theme): Line {
  const row = padLine([selectionMargin(isSelected, theme), ...line], width);
  return isSelected ? underlay(row, theme.prompt) : row;
}

/** The first row to show, moved no further than it takes to keep the selected one visible. */
export function firstVisible(first: number, selected: number, height: number, count: number): number {
  return clamp(clamp(first, selected - height + 1, selected), 0, count - height);
}

/** Whether the text has every word of the filter, in any letter case. */
export function matcherFor(filter: string): (text: string) => boolean {
  const words = foldCase(filter).split(' ');
  return (text) => {
    const folded = foldCase(text);
    return words.every((word) => folded.includes(word));
  };
}
