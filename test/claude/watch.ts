import type { Connection } from '../../src/mux/protocol/connect.ts';
import type { ClaudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';

/** Resolves to a function that gives the agent's latest state. */
export async function watchState(server: Connection, session: string) {
  let latest;
  server.subscribe('agent.state', { session }, (state) => {
    latest = state;
  });
  await until(() => latest);
  return () => latest;
}

export async function lastCall(box: ClaudeSandbox, session = 'shop') {
  return (await box.chat(session)).findLast((item) => item.kind === 'tool');
}

/** In the order of the questions. */
export async function lastAnswers(box: ClaudeSandbox, session = 'shop'): Promise<string[]> {
  const { input, result } = await lastCall(box, session);
  return input.questions.map(({ question }) => result.answers[question]);
}

/** Long enough for a key to take effect on a loaded machine, so that none is pressed twice in vain. */
const KEY_MS = 5000;

/** A dialog ignores keys in its first moment, and a person then presses again. */
export function pressUntil(press: () => Promise<unknown>, effect: () => unknown) {
  return until(async () => {
    await press();
    return until(effect, '', KEY_MS).catch(() => false);
  }, String(effect));
}
