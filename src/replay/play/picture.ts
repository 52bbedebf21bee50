import type { ChatItem } from '../../transcript/items.ts';
import type { RenderOptions } from '../../transcript/render/context.ts';
import { needsGap, renderItem } from '../../transcript/render/item.ts';
import { BOLD, themeFor } from '../../transcript/render/theme.ts';
import type { Line } from '../../transcript/text/line.ts';
import { lineText, span, splitLine, spread, truncateLine, underlay } from '../../transcript/text/spans.ts';
import { widthOf } from '../../transcript/text/width.ts';
import type { Playback } from './playback.ts';

const theme = themeFor(undefined);

const HINTS = [
  'q quit',
  'space pause',
  '←→ step',
  '/ search',
  '[ ] prompt',
  '0-9 seek',
  '+- speed',
  '↑↓ scroll',
  'o unfold',
];

/** At least the last `count` lines of the chat, if it has that many. Nothing above them is rendered. */
export function lastLines(items: readonly ChatItem[], count: number, width: number, options: RenderOptions): Line[] {
  const groups: Line[][] = [];
  let total = 0;
  for (let index = items.length - 1; index >= 0 && total < count; index -= 1) {
    const item = items[index] as ChatItem;
    const lines = renderItem(item, width, options);
    if (needsGap(items[index - 1], item, options)) lines.unshift([]);
    groups.push(lines);
    total += lines.length;
  }
  return groups.reverse().flat();
}

export function indexIn(line: Line, query: string): number {
  return query === '' ? -1 : lineText(line).toLowerCase().indexOf(query.toLowerCase());
}

export function highlighted(line: Line, query: string): Line {
  const at = indexIn(line, query);
  if (at < 0) return line;
  const [before, from] = splitLine(line, widthOf(lineText(line).slice(0, at)));
  const [match, after] = splitLine(from, Math.max(1, widthOf(query)));
  return match.length === 0 ? line : [...before, ...underlay(match, { inverse: true }), ...highlighted(after, query)];
}

function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const parts = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) => String(part).padStart(2, '0'));
  return [...(seconds >= 3600 ? [Math.floor(seconds / 3600)] : []), ...parts].join(':');
}

export function progressLine(playback: Playback, isPaused: boolean, speed: number, width: number): Line {
  const { position, steps } = playback;
  const state = playback.isOver ? '■ ended' : isPaused ? '‖ paused' : '▶ playing';
  const left = `${state.padEnd(9)} ${speed}× `;
  const time = `${clock(steps[position - 1]?.elapsed ?? 0)} of ${clock(steps.at(-1)?.elapsed ?? 0)}`;
  const count = ` ${String(position).padStart(String(steps.length).length)}/${steps.length}`;
  const right = width >= 60 ? `${count}  ${time}` : count;
  const room = Math.max(0, width - left.length - right.length);
  const done = Math.round((room * position) / Math.max(1, steps.length));
  const bar = [span('━'.repeat(done), theme.accent), span('─'.repeat(room - done), theme.faint)];
  return truncateLine([span(left, BOLD), ...bar, span(right, theme.muted)], width);
}

/** As many keys as fit, and the title if there is room left. */
export function hintLine(title: string, width: number): Line {
  const hints = HINTS.filter((_, index) => HINTS.slice(0, index + 1).join(' · ').length <= width).join(' · ');
  const room = width - hints.length - 2;
  return spread([span(hints, theme.muted)], room >= 12 ? truncateLine([span(title, theme.muted)], room) : [], width);
}
