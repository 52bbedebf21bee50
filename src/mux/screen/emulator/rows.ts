import { Attribute, BY_NUMBER, DEFAULT_COLOR, EMPTY_ROW, RGB, type Row, type Run, UNDERLINE_SHIFT } from '../screen.ts';
import {
  Background,
  ColorMode,
  Content,
  type Core,
  Extended,
  Foreground,
  type RawLine,
  WORDS_PER_CELL,
} from './internals.ts';

/** A link is stored once but sent with each of its runs, so one row could otherwise take megabytes of a frame. */
const MAX_ROW_LINKS_LENGTH = 16 * 1024;
const SPACE = 0x20;

export function readRow(core: Core, line: RawLine, cols: number): Row {
  const data = line._data;
  let end = Math.min(cols, line.length);
  while (end > 0 && isBlank(data, (end - 1) * WORDS_PER_CELL)) end--;

  const runs: Run[] = [];
  for (let x = 0, linkRoom = MAX_ROW_LINKS_LENGTH; x < end; ) {
    const start = x;
    const content = data[x * WORDS_PER_CELL] as number;
    let text = '';
    if (isSimple(content)) {
      do text += String.fromCharCode((data[x * WORDS_PER_CELL] as number) & Content.codePoint || SPACE);
      while (++x < end && isSimple(data[x * WORDS_PER_CELL] as number) && sameStyle(line, start, x));
    } else {
      const cells = content >>> Content.widthShift;
      x = Math.min(cols, x + Math.max(1, cells));
      // Half a wide character, or a mark with nothing to sit on, shows as a blank.
      text = x - start === cells ? graphemeAt(line, start, content) : ' ';
    }
    const run = styledRun(core, line, start, text, x - start, linkRoom);
    if (run.length > 5) linkRoom -= run[5]?.length ?? 0;
    runs.push(run);
  }
  return runs.length > 0 ? runs : EMPTY_ROW;
}

function isBlank(data: Uint32Array, at: number): boolean {
  return ((data[at] as number) & (Content.codePoint | Content.combined)) === 0 && !data[at + 1] && !data[at + 2];
}

/** One narrow cell, in one code unit. */
function isSimple(content: number): boolean {
  return content >>> 16 === 1 << (Content.widthShift - 16);
}

function graphemeAt(line: RawLine, x: number, content: number): string {
  if (content & Content.combined) return line._combined[x] ?? ' ';
  return String.fromCodePoint(content & Content.codePoint || SPACE);
}

function sameStyle(line: RawLine, a: number, b: number): boolean {
  const data = line._data;
  const bg = data[a * WORDS_PER_CELL + 2] as number;
  if (data[a * WORDS_PER_CELL + 1] !== data[b * WORDS_PER_CELL + 1] || bg !== data[b * WORDS_PER_CELL + 2])
    return false;
  return !(bg & Background.extended) || line._extendedAttrs[a] === line._extendedAttrs[b];
}

function styledRun(core: Core, line: RawLine, x: number, text: string, cells: number, linkRoom: number): Run {
  const fg = line._data[x * WORDS_PER_CELL + 1] as number;
  const bg = line._data[x * WORDS_PER_CELL + 2] as number;
  const extended = bg & Background.extended ? line._extendedAttrs[x] : undefined;
  const underline = ((extended?._ext ?? 0) >> Extended.underlineShift) & Extended.underlineMask || 1;
  const attributes =
    (fg & Foreground.bold && Attribute.bold) |
    (fg & Foreground.inverse && Attribute.inverse) |
    (fg & Foreground.blink && Attribute.blink) |
    (fg & Foreground.invisible && Attribute.invisible) |
    (fg & Foreground.strike && Attribute.strike) |
    (fg & Foreground.underline && underline << UNDERLINE_SHIFT) |
    (bg & Background.italic && Attribute.italic) |
    (bg & Background.dim && Attribute.dim) |
    (bg & Background.overline && Attribute.overline) |
    (isSimple(line._data[x * WORDS_PER_CELL] as number) ? 0 : Attribute.grapheme);
  if (!extended) return [text, cells, colorOf(fg), colorOf(bg), attributes];

  const uri = core._oscLinkService.getLinkData(extended.urlId)?.uri ?? '';
  const link = uri.length > linkRoom ? '' : uri;
  return [text, cells, colorOf(fg), colorOf(bg), attributes, link, colorOf(extended._ext)];
}

function colorOf(word: number): number {
  const mode = word & ColorMode.mask;
  if (mode === ColorMode.rgb) return RGB | (word & 0xffffff);
  if (mode === 0) return DEFAULT_COLOR;
  const index = word & 0xff;
  return mode === ColorMode.palette && index < 16 ? BY_NUMBER + index : index;
}
