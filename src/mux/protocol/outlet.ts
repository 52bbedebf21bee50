import type { StreamWriter } from './method.ts';

/**
 * Bytes of a stream that may be on their way at once. Sockets and ssh buffer far more, which on a slow link would be
 * seconds of stale screens ahead of the present one.
 */
const WINDOW_BYTES = 8 * 1024;
/** The reader reports this often, so that a key's echo seldom costs a second message. */
export const ACKNOWLEDGE_BYTES = WINDOW_BYTES / 2;

export class StreamOutlet implements StreamWriter<unknown> {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private inFlight = 0;
  private waiting: (() => void)[] = [];

  /** `send` returns the size of the frame. */
  constructor(private readonly send: (event: unknown) => number) {}

  get isReady(): boolean {
    return this.inFlight < WINDOW_BYTES;
  }

  emit(event: unknown): void {
    if (this.signal.aborted) return;
    const bytes = this.send(event);
    this.inFlight += bytes;
  }

  ready(): Promise<void> {
    if (this.isReady) return Promise.resolve();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  acknowledge(bytes: number): void {
    this.inFlight -= bytes;
    if (this.isReady) for (const resolve of this.waiting.splice(0)) resolve();
  }

  abort(): void {
    this.controller.abort();
    this.acknowledge(this.inFlight);
  }
}
