import type { ResumePoint } from './cursor.ts';

/** A cursor lists at most this many events. With more in play, it keeps the last point that needed fewer. */
const MAX_CARRIED = 16;

/** Items that share an event, and so can only be replayed together. */
interface Strand {
  readonly items: string[];
  readonly events: number[];
}

/** Tracks which past events the items that are still open were built from. */
export class Strands {
  private readonly byItem = new Map<string, Strand>();
  private readonly open = new Set<Strand>();

  constructor(
    private point: ResumePoint,
    private readonly isOpen: (id: string) => boolean,
  ) {}

  /** Where to resume in order to see this event's effect. Ask before the event is read. */
  pointBefore(event: number): ResumePoint {
    if (event <= this.point.from) return this.point;
    const carried: number[] = [];
    for (const strand of this.open) {
      if (!strand.items.some(this.isOpen)) this.forget(strand);
      else if (carried.length + strand.events.length > MAX_CARRIED) return this.point;
      else carried.push(...strand.events);
    }
    this.point = { from: event, carried: carried.sort((a, b) => a - b) };
    return this.point;
  }

  /** Notes the items that an event went into. */
  add(event: number, ids: readonly string[]): void {
    const joined = [...new Set(ids.flatMap((id) => this.byItem.get(id) ?? []))];
    const strand = joined.shift() ?? { items: [], events: [] };
    for (const other of joined) {
      this.forget(other);
      for (const earlier of other.events) strand.events.push(earlier);
    }
    for (const id of [...joined.flatMap((other) => other.items), ...ids]) {
      if (!this.byItem.has(id)) strand.items.push(id);
      this.byItem.set(id, strand);
    }
    // Beyond the limit, which events they were no longer matters.
    if (strand.events.length <= MAX_CARRIED) strand.events.push(event);
    if (strand.items.some(this.isOpen)) this.open.add(strand);
    else this.forget(strand);
  }

  private forget(strand: Strand): void {
    this.open.delete(strand);
    for (const id of strand.items) this.byItem.delete(id);
  }
}
