import { setTimeout as sleep } from 'node:timers/promises';

/** Only a failing test waits this long. */
const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 60_000);
const POLL_MS = 20;

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Resolves to the condition's first truthy value. `what` describes it if that never comes. */
export async function until<T>(
  condition: () => T | Promise<T>,
  what: string | (() => string) = String(condition),
  patienceMs = PATIENCE_MS,
): Promise<Truthy<T>> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const value = await condition();
    if (value) return value as Truthy<T>;
    if (performance.now() > deadline)
      throw new Error(`gave up waiting for ${typeof what === 'string' ? what : what()}`);
    await sleep(POLL_MS);
  }
}
