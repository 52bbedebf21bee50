// What xterm keeps beside a line's cells: graphemes of several code points, and extended styles.
import { Background, Content, type Core, type ExtendedStyle, type RawLine, WORDS_PER_CELL } from './internals.ts';

const MAX_GRAPHEME_LENGTH = 32;
/** Twice what the cell itself takes: enough for three marks on every letter, or a new link on every other. */
const SCROLLBACK_BYTES_PER_CELL = 24;
const STRING_BYTES = 16;
const STYLE_BYTES = 40;

let areGraphemesLimited = false;

export function limitCellExtras(core: Core): void {
  if (!areGraphemesLimited) limitGraphemes(Object.getPrototypeOf(core.buffer.lines.get(0)));
  areGraphemesLimited = true;
  core._bufferService.onScroll(() => {
    const { lines, ybase } = core.buffer;
    const line = ybase > 0 ? lines.get(ybase - 1) : undefined;
    if (line && !(isEmpty(line._combined) && isEmpty(line._extendedAttrs))) trimExtras(line);
  });
}

/** xterm has no hook for this, so it changes the method that all lines share. */
function limitGraphemes(lines: RawLine): void {
  const add = lines.addCodepointToCell;
  lines.addCodepointToCell = function (x, codePoint, width) {
    const before = this._combined[x] ?? '';
    add.call(this, x, codePoint, width);
    const after = this._combined[x];
    // `toWellFormed` also joins the pieces, which apart take ten times the memory.
    if (after) this._combined[x] = after.length > MAX_GRAPHEME_LENGTH ? before : after.toWellFormed();
  };
}

function isEmpty(record: object): boolean {
  for (const _ in record) return false;
  return true;
}

/** Forgets the extras of overwritten cells. Past the line's allowance, a cell keeps its first code point and basic style. */
function trimExtras(line: RawLine): void {
  const { _data: data, _combined: graphemes, _extendedAttrs: styles } = line;
  let room = line.length * SCROLLBACK_BYTES_PER_CELL;
  let lastStyle: ExtendedStyle | undefined;
  line._combined = {};
  line._extendedAttrs = {};
  for (let x = 0, at = 0; x < line.length; x++, at += WORDS_PER_CELL) {
    const [content, background] = [data[at] as number, data[at + 2] as number];
    if (content & Content.combined) {
      const grapheme = graphemes[x] ?? ' ';
      room -= STRING_BYTES + 2 * grapheme.length;
      if (room >= 0) line._combined[x] = grapheme;
      else data[at] = (content & ~(Content.combined | Content.codePoint)) | (grapheme.codePointAt(0) ?? 0);
    }
    if (background & Background.extended) {
      const style = styles[x];
      if (style !== lastStyle) room -= STYLE_BYTES;
      lastStyle = style;
      if (style && room >= 0) line._extendedAttrs[x] = style;
      else data[at + 2] = background & ~Background.extended;
    }
  }
}
