/** A person who pressed a key this recently is likely to press another. */
const TYPING_MS = 500;
/** Long enough for an echo to reach the person. */
const AFTER_KEY_MS = 3;
/** A program that only answers keys or redraws a screen stays under this, and is never held up. */
const STRIDE_BYTES = 8 * 1024;
const BREATH_MS = 1;

/**
 * Slows a pane that pours out text while a person types in another. Parsing without a break would keep a core busy, and the
 * kernel lets a busy process finish its time slice before it runs the client that has the key.
 */
export class Courtesy {
  private keyAt = Number.NEGATIVE_INFINITY;
  private strideEndedAt = Number.NEGATIVE_INFINITY;
  private bytes = 0;

  constructor(private readonly pauseFor: (ms: number) => void) {}

  keyElsewhere(): void {
    this.keyAt = performance.now();
    if (this.keyAt - this.strideEndedAt < AFTER_KEY_MS) this.pauseFor(AFTER_KEY_MS);
  }

  output(length: number): void {
    this.bytes += length;
    if (this.bytes < STRIDE_BYTES) return;
    this.bytes = 0;
    this.strideEndedAt = performance.now();
    if (this.strideEndedAt - this.keyAt < TYPING_MS) this.pauseFor(BREATH_MS);
  }
}
