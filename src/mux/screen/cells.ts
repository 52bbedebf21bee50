import { Attribute, type CellRun, DEFAULT_COLOR, type Row } from './screen.ts';

export const BLANK: CellRun = [' ', 1, DEFAULT_COLOR, DEFAULT_COLOR, 0];
const CONTROLS = /[\x00-\x1f\x7f-\x9f]/g;

/** A row, cell by cell. The second half of a wide character has no text. */
export class Cells {
  readonly texts: string[];
  /** The run that gives each cell its style. */
  readonly styles: CellRun[];

  constructor(readonly width: number) {
    this.texts = new Array<string>(width).fill(' ');
    this.styles = new Array<CellRun>(width).fill(BLANK);
  }

  static of(row: Row, width: number): Cells {
    const cells = new Cells(width);
    cells.put(row, 0, width);
    return cells;
  }

  /** Covers `width` cells from `left`. A row may come from another host, so its text is not trusted. */
  put(row: Row, left: number, width: number): void {
    const { texts, styles } = this;
    const right = Math.min(this.width, left + width);
    if (left >= right) return;
    if (texts[left] === '') texts[left - 1] = ' ';
    if (texts[right] === '') texts[right] = ' ';
    let x = left;
    for (const run of row) {
      const text = run[0].replace(CONTROLS, ' ');
      const end = Math.min(right, x + run[1]);
      const isGrapheme = (run[4] & Attribute.grapheme) !== 0;
      for (const start = x; x < end; x++) {
        styles[x] = run;
        if (!isGrapheme) texts[x] = text[x - start] ?? ' ';
        else if (end - start < run[1] || run[1] > 2) texts[x] = ' ';
        else texts[x] = x === start ? text || ' ' : '';
      }
    }
    texts.fill(' ', x, right);
    styles.fill(BLANK, x, right);
  }
}

export function sameStyle(a: CellRun, b: CellRun): boolean {
  if (a === b) return true;
  const sameAttributes = ((a[4] ^ b[4]) & ~Attribute.grapheme) === 0;
  return sameAttributes && a[2] === b[2] && a[3] === b[3] && a[5] === b[5] && a[6] === b[6];
}
