import type { Run } from './run.ts';
import { type RunStore, resolveRun } from './store.ts';
import { wakings } from './wakings.ts';

/** The run as it stands now, and again whenever it may have changed. */
export async function* watchRun(store: RunStore, id: string, signal: AbortSignal): AsyncGenerator<Run> {
  for await (const _ of wakings((hint) => store.onChange((changed) => changed === id && hint()), signal)) {
    yield await resolveRun(store, id);
  }
}
