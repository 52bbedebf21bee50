import type { MouseEvent } from '../../../ui/input/events.ts';

/** Someone who typed or scrolled this recently is still at it. */
const BUSY_MS = 2000;
/** Nobody sees a new thing and aims at it in less. */
export const REACTION_MS = 500;

/** Tells a key or a tap that is meant for a card from one that was already on its way when the card came. */
export class StrayGuard {
  private busyAt = Number.NEGATIVE_INFINITY;
  private surprisedAt = Number.NEGATIVE_INFINITY;
  private lastTap: { at: number; x: number; y: number; page: string } | undefined;

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** The person types, or handles the list. */
  noteBusy(): void {
    this.busyAt = this.now();
  }

  /** The person has sent something off, and waits for what comes of it. */
  noteDone(): void {
    this.busyAt = Number.NEGATIVE_INFINITY;
  }

  /** A card appears. Says whether that catches the person in the middle of something. */
  noteCard(): boolean {
    const isBusy = this.now() - this.busyAt < BUSY_MS;
    if (isBusy) this.surprisedAt = this.now();
    return isBusy;
  }

  /** A tap on a card that has just come as a surprise, or the second half of a double tap, on another page. */
  isStrayTap({ x, y }: MouseEvent, page: string): boolean {
    const [at, last] = [this.now(), this.lastTap];
    this.lastTap = { at, x, y, page };
    const isDouble =
      last && last.page !== page && at - last.at < REACTION_MS && last.y === y && Math.abs(last.x - x) < 2;
    return isDouble || at - this.surprisedAt < REACTION_MS;
  }
}
