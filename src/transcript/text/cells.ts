import { graphemesOf, isPlain, PLAIN_SET, widthOf } from './width.ts';

/** Segmenting takes time quadratic in a string's length, so long text is taken this many code units at a time. */
const WINDOW = 64;
/** Measuring is slow and texts repeat their characters. This holds an everyday CJK repertoire. */
const REMEMBERED = 8192;
const TAB_STOP = 4;
/** With kana, ideographs and Hangul syllables, each code unit is still a grapheme. */
const UNJOINED = new RegExp(String.raw`^[${PLAIN_SET}、。\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3！-～]*$`);
const widths = new Map<string, number>();

function cellsOfGrapheme(grapheme: string): number {
  let cells = widths.get(grapheme);
  if (cells === undefined) {
    if (widths.size >= REMEMBERED) widths.clear();
    cells = widthOf(grapheme);
    widths.set(grapheme, cells);
  }
  return cells;
}

/** Each grapheme with its width, at a cost that grows only with how far the caller reads. */
export function* measured(text: string): Generator<readonly [grapheme: string, cells: number]> {
  for (let start = 0; start < text.length; ) {
    const splitsPair = (text.codePointAt(start + WINDOW - 1) ?? 0) > 0xffff;
    const end = start + WINDOW + (splitsPair ? 1 : 0);
    const part = text.slice(start, end);
    const graphemes = UNJOINED.test(part) ? part.split('') : graphemesOf(part);
    if (end < text.length && graphemes.length > 1) graphemes.pop();
    for (const grapheme of graphemes) {
      start += grapheme.length;
      yield [grapheme, cellsOfGrapheme(grapheme)];
    }
  }
}

/** The longest start of the text that fits, and the cells that it takes. */
export function fit(text: string, width: number): readonly [head: string, cells: number] {
  const room = Math.max(0, width);
  // One more, in case a combining mark follows.
  if (isPlain(text.slice(0, room + 1))) return [text.slice(0, room), Math.min(room, text.length)];
  let length = 0;
  let used = 0;
  for (const [grapheme, cells] of measured(text)) {
    if (used + cells > room) break;
    length += grapheme.length;
    used += cells;
  }
  return [text.slice(0, length), used];
}

/** `widthOf` for text of any length. */
export function cellsOf(text: string): number {
  return fit(text, Number.POSITIVE_INFINITY)[1];
}

export function expandTabs(text: string): string {
  return text.replaceAll('\t', ' '.repeat(TAB_STOP));
}
