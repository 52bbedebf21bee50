import type { TestTerminal } from '../../test/support/terminal.ts';

export const FRAME_MS = 1000 / 60;
const PATIENCE_MS = 30_000;

/** From the keys to the moment at which the screen shows their effect. */
export function timed(terminal: TestTerminal, keys: string, isDone: () => boolean): Promise<number> {
  const start = performance.now();
  return new Promise((resolve, reject) => {
    const limit = setTimeout(
      () => reject(new Error(`${JSON.stringify(keys)} had no effect:\n${terminal.text()}`)),
      PATIENCE_MS,
    );
    const listener = terminal.emulator.onWriteParsed(() => {
      const now = performance.now();
      if (!isDone()) return;
      listener.dispose();
      clearTimeout(limit);
      resolve(now - start);
    });
    terminal.type(keys);
  });
}
