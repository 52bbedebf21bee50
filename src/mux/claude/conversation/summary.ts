import type { LastTurn } from '../../../transcript/model/session-facts.ts';
import { fieldsOf } from '../../../transcript/records/fields.ts';
import { agentFile, stringOf } from '../files/json.ts';

/** What a list of sessions shows of a chat. It is kept on disk, so that listing reads no transcript. */
export interface Summary {
  readonly title: string | null;
  readonly branch: string | null;
  readonly tokens: number;
  readonly lastMessage: string | null;
  readonly lastTurn: LastTurn | null;
}

export const EMPTY_SUMMARY: Summary = { title: null, branch: null, tokens: 0, lastMessage: null, lastTurn: null };

const FILE = 'summary.json';

export function readSummary(folder: string | null): Summary {
  const kept = agentFile(folder, FILE)?.read();
  const { ok, error } = fieldsOf(kept?.lastTurn);
  return {
    title: stringOf(kept?.title),
    branch: stringOf(kept?.branch),
    tokens: Math.trunc(Number(kept?.tokens)) || 0,
    lastMessage: stringOf(kept?.lastMessage),
    lastTurn: typeof ok === 'boolean' ? { ok, error: stringOf(error) } : null,
  };
}

export function writeSummary(folder: string, summary: Summary): void {
  agentFile<Summary>(folder, FILE)?.write(summary);
}
