import { type Appearance, BOLD, themeFor } from '../../../../transcript/render/theme.ts';
import type { Line } from '../../../../transcript/text/line.ts';
import { lineWidth, padLine, spaces, span, spread, truncate, truncateLine } from '../../../../transcript/text/spans.ts';
import { age, shortFolder, tokenCount } from '../../../ui/format.ts';
import { type DisplayStatus, statusesByUrgency, statusMark } from '../../../ui/status.ts';
import type { Entry } from './entries.ts';

export interface RowOptions {
  readonly width: number;
  readonly appearance: Appearance;
  readonly now: number;
  /** Titles line up after names of this width. */
  readonly nameWidth: number;
  readonly tagged: boolean;
}

/** From this width, an entry's message and its folder share a row. */
const ROOMY = 84;
/** From this width, there is room to line the titles up. */
const ALIGNED = 60;
const INDENT = 2;

export function rowsPerEntry(width: number): number {
  return width >= ROOMY ? 2 : 3;
}

/** Folder, branch and tokens, in at most this width. */
function whereabouts({ folder, branch, tokens }: Entry, width: number, appearance: Appearance): Line {
  const theme = themeFor(appearance);
  const dot = span(' · ', theme.faint);
  const rest = [
    ...(branch ? [dot, span(truncate(branch, Math.floor(width / 3)), theme.keyword)] : []),
    ...(tokens > 0 ? [dot, span(`${tokenCount(tokens)} tokens`, theme.muted)] : []),
  ];
  return folder ? [span(shortFolder(folder, width - lineWidth(rest)), theme.muted), ...rest] : rest.slice(1);
}

export function entryRows(entry: Entry, { width, appearance, now, nameWidth, tagged }: RowOptions): Line[] {
  const theme = themeFor(appearance);
  const { glyph, style } = statusMark(entry.shown, theme);
  const inner = width - INDENT;
  const roomy = rowsPerEntry(width) === 2;
  const status = [span(` ${entry.status}`, style), span(age(now - entry.since).padStart(4), theme.muted)];
  const tags = entry.tags.flatMap((tag) => [span(`[${tag}]`, theme.warning), spaces(1)]);
  const name = truncateLine(
    [span(entry.name, entry.shown === 'closed' ? theme.muted : { ...BOLD, inverse: tagged })],
    Math.floor(inner / 2),
  );
  const head = padLine(name, Math.max(lineWidth(name), width >= ALIGNED ? nameWidth : 0) + 2);
  // Tags must be read whole, so where they do not fit beside the name they go ahead of the message.
  const tagsFit = lineWidth([...head, ...tags, ...status]) <= inner + 1;
  const first = spread([...head, ...(tagsFit ? tags : []), span(entry.title)], status, inner);
  const message = [
    ...(tagsFit ? [] : tags),
    span(
      entry.message,
      ['waiting', 'failed', 'out of step'].includes(entry.shown) ? { ...style, bold: false } : theme.muted,
    ),
  ];
  const others = roomy
    ? [spread(message, [spaces(2), ...whereabouts(entry, Math.floor(inner / 2), appearance)], inner)]
    : [whereabouts(entry, inner, appearance), truncateLine(message, inner)];
  const mark = tagged ? span('* ', { ...theme.accent, ...BOLD }) : spaces(INDENT);
  return [[span(`${glyph} `, style), ...first], ...others.map((line, y) => [y === 0 ? mark : spaces(INDENT), ...line])];
}

const COUNTED = statusesByUrgency().filter((status) => !['starting', 'exited', 'closed'].includes(status));

/** How many sessions are in each state, with words if there is room for them. */
export function tally(counts: ReadonlyMap<DisplayStatus, number>, width: number, appearance: Appearance): Line {
  const parts = (withWords: boolean): Line =>
    COUNTED.filter((shown) => counts.has(shown)).flatMap((shown, index) => {
      const { glyph, style } = statusMark(shown, themeFor(appearance));
      return [spaces(index > 0 ? 2 : 0), span(`${glyph} ${counts.get(shown)}${withWords ? ` ${shown}` : ''}`, style)];
    });
  return truncateLine(parts(lineWidth(parts(true)) <= width), width);
}
