import { PULSE_MS } from './store.ts';

/**
 * Yields at once, then after each hint, and every pulse without one, until aborted. Hints that come while the
 * caller is busy make one waking. `listen` returns a function that stops listening.
 */
export async function* wakings(listen: (hint: () => void) => () => void, signal: AbortSignal): AsyncGenerator<void> {
  let wake = (): void => {};
  const hint = (): void => wake();
  const stopListening = listen(hint);
  const pulse = setInterval(hint, PULSE_MS);
  signal.addEventListener('abort', hint);
  try {
    while (!signal.aborted) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      yield;
      await woken;
    }
  } finally {
    signal.removeEventListener('abort', hint);
    clearInterval(pulse);
    stopListening();
  }
}
