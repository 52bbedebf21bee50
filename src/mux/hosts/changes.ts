import type { StreamWriter } from '../protocol/method.ts';

/** Sends what changed, in batches. While the reader is behind, only the latest of each id waits for it. */
export class ChangeFeed<T extends { readonly id: string }> {
  private readonly waiting = new Map<string, T>();
  private isHeld = true;

  constructor(private readonly outlet: StreamWriter<T[]>) {}

  /** Changes that were noted before this follow it. */
  open(first: T[]): void {
    this.outlet.emit(first);
    void this.flush();
  }

  add(changed: T): void {
    this.waiting.set(changed.id, changed);
    if (!this.isHeld) void this.flush();
  }

  private async flush(): Promise<void> {
    this.isHeld = true;
    await this.outlet.ready();
    this.isHeld = false;
    if (this.waiting.size > 0) this.outlet.emit([...this.waiting.values()]);
    this.waiting.clear();
  }
}
