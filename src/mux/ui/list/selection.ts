import type { Direction, Entry } from './entries.ts';
import type { Layouts, Stop } from './layouts.ts';
import type { Place, Viewport } from './viewport.ts';

/** A step through something taller than the screen. */
const SCROLL_STEP = 3;

interface Selected {
  readonly entry: Entry;
  readonly index: number;
}

/** What folding and copying act on. */
export class Selection {
  private selected: Selected | undefined;

  constructor(
    private readonly layouts: Layouts,
    private readonly viewport: Viewport,
  ) {}

  get entry(): Entry | undefined {
    return this.selected?.entry;
  }

  get stop(): Stop | undefined {
    return this.selected && this.stopOf(this.selected);
  }

  clear(): void {
    this.selected = undefined;
  }

  covers(place: Place): boolean {
    return this.selected !== undefined && this.holds(this.selected, place);
  }

  /** Selects the innermost thing at the place. */
  moveTo({ entry, row }: Place): void {
    const index = this.layouts.of(entry).stops.findLastIndex((stop) => stop.first <= row && row <= stop.last);
    this.selected = { entry, index: Math.max(0, index) };
  }

  /** Selects the item that the selected code is in. */
  widen(): void {
    const { entry, stop } = this;
    if (!entry || !stop) return;
    this.selected = { entry, index: this.layouts.of(entry).stops.findIndex(({ item }) => item === stop.item) };
  }

  /** If the selection is out of sight, moves it to the lowest or highest item in sight, and says so. */
  bringIntoSight(direction: Direction): boolean {
    const places = this.viewport.places().filter(({ row }) => row >= 0);
    if (places.some((place) => this.covers(place))) return false;
    const place = direction === 'previous' || this.viewport.isFollowing ? places.at(-1) : places[0];
    if (place) this.moveTo(place);
    this.widen();
    return true;
  }

  /** On to the next stop, scrolling towards it first where it is far. */
  step(direction: Direction): void {
    if (this.bringIntoSight(direction) || !this.selected) return;
    let target = this.beside(this.selected, direction);
    while (target && this.isLeftBehind(target, direction)) target = this.beside(target, direction);
    const isReached = (): boolean => target !== undefined && this.isInSight(target);
    for (let rows = 0; rows < SCROLL_STEP && !isReached(); rows++) this.viewport.scroll(direction === 'next' ? 1 : -1);
    if (isReached()) this.selected = target;
  }

  /** Unless the end is in sight, the last row lies under the button that leads there. */
  private isInSight(target: Selected): boolean {
    const places = this.viewport.places();
    return (this.viewport.isFollowing ? places : places.slice(0, -1)).some((place) => this.holds(target, place));
  }

  /** A block of a tall item that has already been scrolled past. */
  private isLeftBehind(target: Selected, direction: Direction): boolean {
    const edge = this.viewport.places().at(direction === 'next' ? 0 : -1);
    const stop = edge?.entry === target.entry ? this.stopOf(target) : undefined;
    return (
      edge !== undefined && stop !== undefined && (direction === 'next' ? stop.last < edge.row : stop.first > edge.row)
    );
  }

  private holds(selected: Selected, { entry, row }: Place): boolean {
    const stop = entry === selected.entry ? this.stopOf(selected) : undefined;
    return stop !== undefined && row >= stop.first && row <= stop.last;
  }

  private stopOf({ entry, index }: Selected): Stop | undefined {
    const { stops } = this.layouts.of(entry);
    return stops[index] ?? stops.at(-1);
  }

  private beside({ entry, index }: Selected, direction: Direction): Selected | undefined {
    const lastIndex = (of: Entry): number => this.layouts.of(of).stops.length - 1;
    const own = Math.min(index, lastIndex(entry)) + (direction === 'next' ? 1 : -1);
    if (own >= 0 && own <= lastIndex(entry)) return { entry, index: own };
    const other = entry[direction];
    return other && { entry: other, index: direction === 'next' ? 0 : lastIndex(other) };
  }
}
