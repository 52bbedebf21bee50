import { Attribute, EMPTY_ROW, type Row } from '../screen.ts';
import type { Core, RawLine } from './internals.ts';
import { readRow } from './rows.ts';

interface Reading {
  readonly data: Uint32Array;
  /** The line's own memory, and a copy of it from when `row` was read. */
  readonly live: Buffer;
  readonly copy: Buffer;
  row: Row;
  /** Graphemes and links are kept outside that memory, so a row with any is compared by value. */
  isRich: boolean;
  pass: number;
}

/** Reads the visible rows, and gives the same object for a row that has not changed, even if it has scrolled. */
export class RowReader {
  private readonly readings = new Map<RawLine, Reading>();
  private pass = 0;
  private rows: readonly Row[] = [];
  /** The first and last row that may have changed since the last reading. */
  private first = 0;
  private last = Number.POSITIVE_INFINITY;

  constructor(private readonly core: Core) {
    core._inputHandler.onRequestRefreshRows((range) => this.touch(range?.start, range?.end));
  }

  /** With no range, every row. */
  touch(first = 0, last = Number.POSITIVE_INFINITY): void {
    this.first = Math.min(this.first, first);
    this.last = Math.max(this.last, last);
  }

  read(cols: number, count: number): readonly Row[] {
    const { lines, ybase } = this.core.buffer;
    const [first, last] = [this.first, Math.min(this.last, count - 1)];
    [this.first, this.last] = [count, -1];
    if (first > last) return this.rows;
    // Typing touches one row. Anything more may have moved lines about, which only a whole reading follows.
    if (first === last && this.rows.length === count && this.readings.has(lines.get(ybase + first))) {
      this.rows = this.rows.with(first, this.rowOf(lines.get(ybase + first), cols));
      return this.rows;
    }
    const rows: Row[] = [];
    this.pass++;
    for (let y = 0; y < count; y++) rows.push(this.rowOf(lines.get(ybase + y), cols));
    this.rows = rows;
    if (this.readings.size > count) {
      for (const [line, { pass }] of this.readings) if (pass !== this.pass) this.readings.delete(line);
    }
    return rows;
  }

  forget(): void {
    this.readings.clear();
    this.touch();
  }

  private rowOf(line: RawLine, cols: number): Row {
    let reading = this.readings.get(line);
    if (reading?.data !== line._data) {
      const live = Buffer.from(line._data.buffer, line._data.byteOffset, line._data.byteLength);
      reading = {
        data: line._data,
        live,
        copy: Buffer.allocUnsafeSlow(live.length),
        row: EMPTY_ROW,
        isRich: true,
        pass: 0,
      };
      this.readings.set(line, reading);
    }
    reading.pass = this.pass;
    if (!reading.isRich && reading.live.equals(reading.copy)) return reading.row;

    const row = readRow(this.core, line, cols);
    reading.copy.set(reading.live);
    reading.isRich = row.some((run) => run.length > 5 || run[4] & Attribute.grapheme);
    if (!sameRow(row, reading.row)) reading.row = row;
    return reading.row;
  }
}

function sameRow(a: Row, b: Row): boolean {
  return (
    a.length === b.length && a.every((run, i) => run.length === b[i]?.length && run.every((v, j) => v === b[i]?.[j]))
  );
}
