import { type Appearance, BOLD, themeFor } from '../../../../transcript/render/theme.ts';
import type { Line } from '../../../../transcript/text/line.ts';
import { lineWidth, padLine, spaces, span, spread, truncate, truncateLine } from '../../../../transcript/text/spans.ts';
import { widthOf } from '../../../../transcript/text/width.ts';
import { wrapText } from '../../../../transcript/text/wrap.ts';
import type { Size } from '../../../screen/screen.ts';
import { age, shortFolder, tokenCount } from '../../../ui/format.ts';
import { firstVisible, menuRow } from '../../../ui/list/menu.ts';
import { type DisplayStatus, statusesByUrgency, statusMark } from '../../../ui/status.ts';
import type { Picture } from '../../../ui/view.ts';
import type { RowList } from './row-list.ts';
import type { DashboardRow } from './rows.ts';

/** One long name must not push every title aside. */
const MAX_ALIGNED_NAME = 20;
/** The bar on the left, and a blank on the right. */
const MARGINS = 2;
/** From this width, a row's message and its folder share a line. */
const MIN_WIDTH_FOR_TWO_LINES = 84;
/** From this width, there is room to line the titles up. */
const MIN_WIDTH_TO_ALIGN = 60;
const INDENT = 2;

/** Draws the rows that are in view, and no others. */
export class RowListView {
  private first = 0;
  private linesApart = 1;
  private drawn: readonly DashboardRow[] = [];
  /** How many rows fit. */
  page = 1;

  constructor(private readonly rowList: RowList) {}

  draw({ cols, rows: maxLines }: Size, appearance: Appearance): Picture {
    const { rowList } = this;
    const { rows, index } = rowList;
    const theme = themeFor(appearance);
    const width = cols - MARGINS;
    const height = linesPerRow(width);
    const gap = rows.length * (height + 1) - 1 <= maxLines ? 1 : 0;
    this.linesApart = height + gap;
    this.page = Math.max(1, Math.floor((maxLines + gap) / this.linesApart));
    this.first = firstVisible(this.first, index, this.page, rows.length);
    this.drawn = rows.slice(this.first, this.first + this.page + 1);
    if (rows.length === 0) {
      const advice = rowList.filter ? 'Nothing matches.' : 'No open sessions. Start one with: cockpit new';
      return { lines: wrapText(advice, width, theme.muted).map((line) => menuRow(line, cols, false, theme)) };
    }
    const nameWidth = Math.min(MAX_ALIGNED_NAME, Math.max(...this.drawn.map(({ name }) => widthOf(name))));
    const options = { width, appearance, now: Date.now(), nameWidth };
    const lines = this.drawn.flatMap((row, n) => [
      ...drawRow(row, { ...options, tagged: rowList.isTagged(row) }).map((line) =>
        menuRow(line, cols, this.first + n === index, theme),
      ),
      ...(gap ? [[]] : []),
    ]);
    return { lines };
  }

  /** The row that was drawn on a line, wherever it has moved to since. */
  idAt(y: number): string | undefined {
    return this.drawn[Math.floor(y / this.linesApart)]?.id;
  }
}

interface RowOptions {
  readonly width: number;
  readonly appearance: Appearance;
  readonly now: number;
  /** Titles line up after names of this width. */
  readonly nameWidth: number;
  readonly tagged: boolean;
}

function linesPerRow(width: number): number {
  return width >= MIN_WIDTH_FOR_TWO_LINES ? 2 : 3;
}

/** Folder, branch and tokens, in at most this width. */
function locationLine({ folder, branch, tokens }: DashboardRow, width: number, appearance: Appearance): Line {
  const theme = themeFor(appearance);
  const dot = span(' · ', theme.faint);
  const rest = [
    ...(branch ? [dot, span(truncate(branch, Math.floor(width / 3)), theme.keyword)] : []),
    ...(tokens > 0 ? [dot, span(`${tokenCount(tokens)} tokens`, theme.muted)] : []),
  ];
  return folder ? [span(shortFolder(folder, width - lineWidth(rest)), theme.muted), ...rest] : rest.slice(1);
}

function drawRow(row: DashboardRow, { width, appearance, now, nameWidth, tagged }: RowOptions): Line[] {
  const theme = themeFor(appearance);
  const { glyph, style } = statusMark(row.status, theme);
  const inner = width - INDENT;
  const isTwoLines = linesPerRow(width) === 2;
  const ending = [span(` ${row.statusText}`, style), span(age(now - row.since).padStart(4), theme.muted)];
  const badges = row.badges.flatMap((badge) => [span(`[${badge}]`, theme.warning), spaces(1)]);
  const name = truncateLine(
    [span(row.name, row.status === 'closed' ? theme.muted : { ...BOLD, inverse: tagged })],
    Math.floor(inner / 2),
  );
  const head = padLine(name, Math.max(lineWidth(name), width >= MIN_WIDTH_TO_ALIGN ? nameWidth : 0) + 2);
  // Badges must be read whole, so where they do not fit beside the name they go ahead of the message.
  const badgesFit = lineWidth([...head, ...badges, ...ending]) <= inner + 1;
  const first = spread([...head, ...(badgesFit ? badges : []), span(row.title)], ending, inner);
  const message = [
    ...(badgesFit ? [] : badges),
    span(
      row.message,
      ['waiting', 'failed', 'out of step'].includes(row.status) ? { ...style, bold: false } : theme.muted,
    ),
  ];
  const others = isTwoLines
    ? [spread(message, [spaces(2), ...locationLine(row, Math.floor(inner / 2), appearance)], inner)]
    : [locationLine(row, inner, appearance), truncateLine(message, inner)];
  const mark = tagged ? span('* ', { ...theme.accent, ...BOLD }) : spaces(INDENT);
  return [[span(`${glyph} `, style), ...first], ...others.map((line, y) => [y === 0 ? mark : spaces(INDENT), ...line])];
}

const COUNTED = statusesByUrgency().filter((status) => !['starting', 'exited', 'closed'].includes(status));

/** How many sessions are in each state, with words if there is room for them. */
export function statusCounts(counts: ReadonlyMap<DisplayStatus, number>, width: number, appearance: Appearance): Line {
  const parts = (withWords: boolean): Line =>
    COUNTED.filter((status) => counts.has(status)).flatMap((status, index) => {
      const { glyph, style } = statusMark(status, themeFor(appearance));
      return [spaces(index > 0 ? 2 : 0), span(`${glyph} ${counts.get(status)}${withWords ? ` ${status}` : ''}`, style)];
    });
  return truncateLine(parts(lineWidth(parts(true)) <= width), width);
}
