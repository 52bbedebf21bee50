import { setTimeout as sleep } from 'node:timers/promises';
import { diffScreens, type ScreenDiff, wholeScreen } from '../screen/diff.ts';
import type { Screen } from '../screen/screen.ts';
import { aborted, type StreamWriter } from './method.ts';

interface ScreenSource {
  screen(): Screen;
  onChange(listener: () => void): () => void;
  /** Called when a screen could not be sent. The reader keeps the one that it has until the next change. */
  onFault?(error: unknown): void;
}

/** An ordinary screen is read and sent in well under this. */
const COSTLY_MS = 4;
/** After a costly screen, the feed pauses this many times as long as it took. */
const PAUSE_FACTOR = 4;
const MAX_PAUSE_MS = 500;

/**
 * Keeps a reader's screen equal to the source's. While the reader is behind, or screens are costly to send, those in
 * between are skipped.
 */
export async function feedScreens(source: ScreenSource, stream: StreamWriter<ScreenDiff>): Promise<void> {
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
    if (stream.signal.aborted || waiting) return;
    if (!stream.isReady) return sendAfter(stream.ready());
    const start = performance.now();
    try {
      const screen = source.screen();
      const diff = sent ? diffScreens(sent, screen) : wholeScreen(screen);
      if (diff) stream.emit(diff);
      sent = screen;
    } catch (error) {
      if (!source.onFault) throw error;
      source.onFault(error);
    }
    const ms = performance.now() - start;
    // Only a screen too large for the stream's window counts: for any other, the time went to something else.
    if (ms > COSTLY_MS && !stream.isReady) sendAfter(sleep(Math.min(MAX_PAUSE_MS, ms * PAUSE_FACTOR)));
  };
  send();
  const stop = source.onChange(send);
  await aborted(stream.signal);
  stop();
}
