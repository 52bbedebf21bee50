import type { Theme } from '../../../transcript/render/theme.ts';
import type { Line, Style } from '../../../transcript/text/line.ts';
import { lineWidth, padLine, span, truncate, truncateLine, underlay } from '../../../transcript/text/spans.ts';
import type { Look } from '../../ui/status.ts';

export interface Tab {
  /** The key that goes to it, after the prefix: its number. */
  readonly key: string;
  readonly command: string;
  readonly name: string;
  readonly look: Look | undefined;
  /** Such as `Z` for a zoomed window. */
  readonly flags: string;
}

/** A key with its meaning. Tapping it runs the command. */
export interface Hint {
  readonly key: string;
  readonly label: string;
  readonly command: string;
}

export interface StatusFacts {
  /** The server's host, if that is not this machine. */
  readonly host: string | undefined;
  readonly count: number;
  readonly current: number;
  tabAt(index: number): Tab;
  /** Sessions that wait for the person. */
  readonly waiting: number;
  readonly prefix: string;
  readonly isPrefixed: boolean;
  /** The most needed first. */
  readonly hints: readonly Hint[];
  /** Takes the place of the hints. */
  readonly remark: { readonly text: string; readonly style: Style } | undefined;
  /** Stays beside a remark: the way to a split that there is no room for. */
  readonly hidden: Hint | undefined;
}

/** A stretch of the line, and the command that tapping it runs. */
export interface Piece {
  readonly line: Line;
  readonly command?: string;
}

const MAX_NAME_WIDTH = 24;
/** The tabs may have all of the line but this, which holds the key to the help. */
const LEAST_HINTS_WIDTH = 13;

function widthOfAll(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { line }) => sum + lineWidth(line), 0);
}

export function statusPieces(facts: StatusFacts, width: number, theme: Theme): Piece[] {
  const host = facts.host === undefined ? '' : `${truncate(facts.host, Math.min(MAX_NAME_WIDTH, width >> 2))} `;
  const menu: Piece = { line: [span(` ≡ ${host}`, { ...theme.accent, bold: true })], command: 'dashboard' };
  const waiting: Piece = {
    line: [{ text: ` ◆ ${facts.waiting} `, style: { ...theme.warning, bold: true } }],
    command: 'next-waiting',
  };
  const fixed = [...(facts.waiting > 0 ? [waiting] : []), ...(facts.hidden ? [button(facts.hidden, theme)] : [])];
  const room = width - widthOfAll([menu, ...fixed]);
  const least = widthOfAll(tabs(facts, facts.remark ? 0 : room - LEAST_HINTS_WIDTH, theme));
  const right = facts.remark
    ? [{ line: truncateLine([span(` ${facts.remark.text} `, facts.remark.style)], Math.max(room - least, room >> 1)) }]
    : hints(facts, room - least, theme);
  const left = tabs(facts, room - widthOfAll(right), theme);
  const gap = room - widthOfAll([...left, ...right]);
  if (gap < 0)
    return [
      menu,
      {
        line: padLine(
          left.flatMap(({ line }) => line),
          room - widthOfAll(right),
        ),
      },
      ...right,
      ...fixed,
    ];
  return [menu, ...left, { line: padLine([], gap) }, ...right, ...fixed];
}

export function statusLine(pieces: readonly Piece[], theme: Theme): Line {
  return underlay(
    pieces.flatMap(({ line }) => line),
    theme.prompt,
  );
}

export function commandAt(pieces: readonly Piece[], x: number): string | undefined {
  let end = 0;
  return pieces.find(({ line }) => {
    end += lineWidth(line);
    return x < end;
  })?.command;
}

/** The current tab, and as many of its neighbours as fit. */
function tabs(facts: StatusFacts, width: number, theme: Theme): Piece[] {
  if (facts.count === 0) return [];
  const more = (text: string, command: string): Piece => ({ line: [{ text, style: theme.muted }], command });
  const framed = (from: number, shown: readonly Piece[]): Piece[] => {
    const after = facts.count - from - shown.length;
    return [...(from > 0 ? [more('‹', 'previous')] : []), ...shown, ...(after > 0 ? [more(`›`, 'next')] : [])];
  };
  let from = facts.current;
  let shown = [tab(facts, from, theme)];
  for (let grew = true; grew; ) {
    grew = false;
    for (const index of [from - 1, from + shown.length]) {
      if (index < 0 || index >= facts.count) continue;
      const wider = index < from ? [tab(facts, index, theme), ...shown] : [...shown, tab(facts, index, theme)];
      if (widthOfAll(framed(Math.min(from, index), wider)) > width) continue;
      [from, shown, grew] = [Math.min(from, index), wider, true];
    }
  }
  return framed(from, shown);
}

function tab(facts: StatusFacts, index: number, theme: Theme): Piece {
  const { key, command, name, look, flags } = facts.tabAt(index);
  const label = `${truncate(name, MAX_NAME_WIDTH)}${flags && ` ${flags}`} `;
  const glyph = look ? `${look.glyph} ` : '';
  const line: Line =
    index === facts.current
      ? [{ text: ` ${key} ${glyph}${label}`, style: { ...theme.accent, inverse: true, bold: true } }]
      : [{ text: ` ${key} `, style: theme.muted }, { text: glyph, style: look?.style }, { text: label }];
  return { line, command };
}

function button({ key, label, command }: Hint, theme: Theme): Piece {
  return { line: [span(` ${key}`, { ...theme.accent, bold: true }), span(` ${label} `)], command };
}

function hints({ prefix, isPrefixed, hints: all }: StatusFacts, width: number, theme: Theme): Piece[] {
  const lead: Piece = { line: [span(` ${prefix} `, isPrefixed ? { ...theme.warning, inverse: true } : theme.muted)] };
  const pieces = [lead];
  for (const hint of all) if (widthOfAll([...pieces, button(hint, theme)]) <= width) pieces.push(button(hint, theme));
  return pieces.length > 1 || (isPrefixed && widthOfAll(pieces) <= width) ? pieces : [];
}
