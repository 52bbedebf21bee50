/** A pane counts as busy for this long after its rest. */
const BUSY_MS = 100;

/** Divides the keeper's time equally among the panes that want more than they get. */
export class FairShare {
  private readonly busyUntil = new Map<object, number>();

  /** How long a pane that has had a whole turn must rest: as long as the same turn for each of the others would take. */
  restAfter(pane: object, usedMs: number, now: number): number {
    for (const [other, until] of this.busyUntil) if (other === pane || until < now) this.busyUntil.delete(other);
    const restMs = usedMs * this.busyUntil.size;
    this.busyUntil.set(pane, now + restMs + BUSY_MS);
    return restMs;
  }
}
