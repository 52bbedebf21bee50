import { clamp } from '../scrolling.ts';
import type { Entries, Entry } from './entries.ts';
import type { Layouts } from './layouts.ts';

export interface Place {
  readonly entry: Entry;
  readonly row: number;
}

/** The rows in sight. It is anchored to an entry, so the height of what lies outside it is never needed. */
export class Viewport {
  height = 1;
  /** Undefined while it follows the end. */
  private top: Place | undefined;

  constructor(
    private readonly entries: Entries,
    private readonly layouts: Layouts,
  ) {}

  get isFollowing(): boolean {
    return this.top === undefined;
  }

  follow(): void {
    this.top = undefined;
  }

  /** From the top down. Once the end is in sight, it is followed again. */
  places(): Place[] {
    const fromTop = this.top ? this.run(this.within(this.top), 1, this.height + 1) : [];
    if (fromTop.length > this.height) return fromTop.slice(0, -1);
    this.top = undefined;
    const { last } = this.entries;
    return last ? this.run({ entry: last, row: this.layouts.lastRow(last) }, -1, this.height).reverse() : [];
  }

  scroll(rows: number): void {
    const [top] = this.places();
    if (!top || (this.isFollowing && rows >= 0)) return;
    this.top = this.run(top, Math.sign(rows), Math.abs(rows) + 1).at(-1);
  }

  /** Scrolls so that this many rows show above the place. */
  put(place: Place, above: number): void {
    this.top = this.run(this.within(place), -1, Math.max(0, above) + 1).at(-1);
  }

  /** How far from the top the place shows; -1 if it is out of sight. */
  find({ entry, row }: Place): number {
    return this.places().findIndex((place) => place.entry === entry && place.row === row);
  }

  /** Call before the entry is removed. */
  leave(entry: Entry): void {
    if (this.top?.entry === entry) this.top = entry.next && { entry: entry.next, row: 0 };
  }

  /** An entry can shrink under a place: it changes, is folded, or is drawn wider. */
  private within({ entry, row }: Place): Place {
    return { entry, row: clamp(row, this.layouts.firstRow(entry), this.layouts.lastRow(entry)) };
  }

  private run(start: Place, step: number, count: number): Place[] {
    const { layouts } = this;
    const places: Place[] = [];
    let { entry, row }: { entry: Entry | undefined; row: number } = start;
    while (entry) {
      const [first, last] = [layouts.firstRow(entry), layouts.lastRow(entry)];
      for (; row >= first && row <= last && places.length < count; row += step) places.push({ entry, row });
      if (places.length >= count) break;
      entry = step > 0 ? entry.next : entry.previous;
      if (entry) row = step > 0 ? layouts.firstRow(entry) : layouts.lastRow(entry);
    }
    return places;
  }
}
