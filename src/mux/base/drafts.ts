import { join } from 'node:path';
import type { Paths } from './paths.ts';

/** A session keeps its draft when it moves to another host, so the file goes by the id that it had at first. */
export function draftFile({ state }: Paths, firstId: string): string {
  return join(state, 'drafts', `${encodeURIComponent(firstId)}.json`);
}
