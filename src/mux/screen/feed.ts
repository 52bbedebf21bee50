import { aborted, type Outlet } from '../protocol/method.ts';
import { diffScreens, type ScreenDiff, wholeScreen } from './diff.ts';
import type { Screen } from './screen.ts';

export interface ScreenSource {
  screen(): Screen;
  onChange(listener: () => void): () => void;
}

/** Keeps a reader's screen equal to the source's. While the reader is behind, the screens in between are skipped. */
export async function feedScreens(source: ScreenSource, outlet: Outlet<ScreenDiff>): Promise<void> {
  let sent = source.screen();
  let waiting = false;
  const send = (): void => {
    if (outlet.signal.aborted || waiting) return;
    if (!outlet.isReady) {
      waiting = true;
      void outlet.ready().then(() => {
        waiting = false;
        send();
      });
      return;
    }
    const screen = source.screen();
    const diff = diffScreens(sent, screen);
    sent = screen;
    if (diff) outlet.emit(diff);
  };
  outlet.emit(wholeScreen(sent));
  const stop = source.onChange(send);
  await aborted(outlet.signal);
  stop();
}
