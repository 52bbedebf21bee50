/** Under load, screens go out about as often as a display shows them. */
const FRAME_MS = 20;
/** A program often answers a key in a few writes, and none of them should wait. */
const BURST = 3;

/** Runs an action at once after a quiet spell or a key, and otherwise once a frame. */
export class Pacer {
  private credit = BURST;
  private creditedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly action: () => void) {}

  expectReply(): void {
    this.credit = BURST;
  }

  request(): void {
    const now = performance.now();
    this.credit = Math.min(BURST, this.credit + (now - this.creditedAt) / FRAME_MS);
    this.creditedAt = now;
    if (this.credit >= 1) this.run();
    else this.timer ??= setTimeout(() => this.run(), FRAME_MS);
  }

  private run(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.credit -= 1;
    this.action();
  }
}
