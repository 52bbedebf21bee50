import type { Run, RunState } from './run.ts';

export function isLive({ state }: { readonly state: RunState }): boolean {
  return state === 'queued' || state === 'running';
}

/** The run as it is reported once its worker's keep-alives have stopped. */
export function asLost(run: Run): Run {
  return isLive(run) ? { ...run, state: 'lost', ending: `Its worker on ${run.host} has gone.` } : run;
}
