import { setTimeout as sleep } from 'node:timers/promises';
import { aborted, type StreamWriter } from '../protocol/method.ts';
import { diffScreens, type ScreenDiff, wholeScreen } from './diff.ts';
import type { Screen } from './screen.ts';

export interface ScreenSource {
  screen(): Screen;
  onChange(listener: () => void): () => void;
  /** Hears that a screen could not be sent. The reader keeps the one that it has until the next change. */
  onFault?(error: unknown): void;
}

/** An ordinary screen is read and sent in well under this. */
const COSTLY_MS = 4;
/** After a costly screen, the feed rests this many times as long as it took. */
const REST_FACTOR = 4;
const MAX_REST_MS = 500;

/**
 * Keeps a reader's screen equal to the source's. While the reader is behind, or screens are costly to send, those in
 * between are skipped.
 */
export async function feedScreens(source: ScreenSource, outlet: StreamWriter<ScreenDiff>): Promise<void> {
  let sent: Screen | undefined;
  let waiting = false;
  const sendAfter = (wait: Promise<void>): void => {
    waiting = true;
    void wait.then(() => {
      waiting = false;
      send();
    });
  };
  const send = (): void => {
    if (outlet.signal.aborted || waiting) return;
    if (!outlet.isReady) return sendAfter(outlet.ready());
    const start = performance.now();
    try {
      const screen = source.screen();
      const diff = sent ? diffScreens(sent, screen) : wholeScreen(screen);
      if (diff) outlet.emit(diff);
      sent = screen;
    } catch (error) {
      if (!source.onFault) throw error;
      source.onFault(error);
    }
    const ms = performance.now() - start;
    // Only a screen too large for the stream's window counts: for any other, the time went to something else.
    if (ms > COSTLY_MS && !outlet.isReady) sendAfter(sleep(Math.min(MAX_REST_MS, ms * REST_FACTOR)));
  };
  send();
  const stop = source.onChange(send);
  await aborted(outlet.signal);
  stop();
}
