import { join } from 'node:path';
import { readObject, stringOf, writeObject } from './json.ts';

/** What a list of sessions shows of a chat. It is kept on disk, so that listing reads no transcript. */
export interface Summary {
  readonly title: string | null;
  readonly branch: string | null;
  readonly tokens: number;
  readonly lastMessage: string | null;
}

const FILE = 'summary.json';

export function readSummary(folder: string | null): Summary {
  const kept = folder === null ? null : readObject(join(folder, FILE));
  return {
    title: stringOf(kept?.title),
    branch: stringOf(kept?.branch),
    tokens: Math.trunc(Number(kept?.tokens)) || 0,
    lastMessage: stringOf(kept?.lastMessage),
  };
}

export function writeSummary(folder: string, summary: Summary): void {
  writeObject(join(folder, FILE), summary);
}
