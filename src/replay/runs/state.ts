import type { RunState } from './run.ts';

export function isLive({ state }: { readonly state: RunState }): boolean {
  return state === 'queued' || state === 'running';
}
