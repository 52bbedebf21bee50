import type { FairShare } from './fair-share.ts';

/** A pane's output is parsed for this long, and then the keeper sees to everything else. */
const TURN_MS = 2;
/** A pane that takes less of the time than this, as a spinner does, never uses up a turn. */
const FREE_SHARE = 0.02;
/** A turn may seem far longer than it was, if the machine slept or ran something else. */
const MAX_CHARGE_MS = 50;
/** A person who pressed a key this recently is likely to press another. */
const TYPING_MS = 500;
/** Long enough for an echo to reach the person. */
const AFTER_KEY_MS = 3;
/** A program that only answers keys or redraws a screen stays under this, and is never held up. */
const STRIDE_BYTES = 8 * 1024;
const BREAK_MS = 1;

export interface ThrottledOutput {
  /** Parses some of the output that has been read, and says whether any is left. */
  parseUntil(deadline: number): boolean;
  /** Stops reading, or goes on. */
  hold(isHeld: boolean): void;
  pauseFor(ms: number): void;
}

/**
 * Parses a pane's output in turns, and reads no more while any is left, so that costly output slows only its own program.
 *
 * It also takes short breaks while a person types in another pane. Parsing without a break would keep a core busy, and the
 * kernel lets a busy process finish its time slice before it runs the client that has the key.
 */
export class OutputThrottle {
  private keyAt = Number.NEGATIVE_INFINITY;
  private strideEndedAt = Number.NEGATIVE_INFINITY;
  private bytes = 0;
  /** Of the present turn, which may span many reads. */
  private usedMs = 0;
  private parsedAt = 0;
  private isWaiting = false;
  private onParsed: (() => void) | undefined;

  constructor(
    private readonly share: FairShare,
    private readonly source: ThrottledOutput,
  ) {}

  keyElsewhere(): void {
    this.keyAt = performance.now();
    if (this.keyAt - this.strideEndedAt < AFTER_KEY_MS) this.source.pauseFor(AFTER_KEY_MS);
  }

  /** This many bytes have been read. */
  output(length: number): void {
    if (!this.isWaiting) this.parse();
    this.bytes += length;
    if (this.bytes < STRIDE_BYTES) return;
    this.bytes = 0;
    this.strideEndedAt = this.parsedAt;
    if (this.isTyping) this.source.pauseFor(BREAK_MS);
  }

  /** Calls back once all that was read has been parsed: at once, if it has. */
  whenParsed(callback: () => void): void {
    if (this.isWaiting) this.onParsed = callback;
    else callback();
  }

  private get isTyping(): boolean {
    return this.parsedAt - this.keyAt < TYPING_MS;
  }

  private parse(): void {
    const start = performance.now();
    const hasBacklog = this.source.parseUntil(start + TURN_MS);
    this.usedMs = Math.max(0, this.usedMs - (start - this.parsedAt) * FREE_SHARE);
    this.parsedAt = performance.now();
    this.usedMs += Math.min(MAX_CHARGE_MS, this.parsedAt - start);

    let restMs = 0;
    if (this.usedMs >= TURN_MS) {
      restMs = this.share.restAfter(this, this.usedMs, this.parsedAt);
      // While a person types, costly panes get half of the time between them.
      if (hasBacklog && this.isTyping) restMs = 2 * restMs + this.usedMs;
      this.usedMs = 0;
    }
    this.setWaiting(hasBacklog || restMs > 0);
    if (!this.isWaiting) return;
    const goOn = (): void => void setImmediate(() => this.parse());
    // Timers that fall due one after another would all run ahead of any key; an immediate runs after it.
    if (restMs > 0) setTimeout(goOn, restMs);
    else goOn();
  }

  private setWaiting(isWaiting: boolean): void {
    this.isWaiting = isWaiting;
    this.source.hold(isWaiting);
    if (isWaiting) return;
    this.onParsed?.();
    this.onParsed = undefined;
  }
}
