import type { Fields } from './fields.ts';

export type LogFormat = 'transcript' | 'stream-json';

/** The format that a record's own keys give away. Transcripts may have `session_id` too, so theirs are tried first. */
export function formatOf(record: Fields): LogFormat | undefined {
  if (typeof record.type !== 'string') return undefined;
  if ('parentUuid' in record || 'sessionId' in record || 'leafUuid' in record) return 'transcript';
  if (record.type.startsWith('file-history-')) return 'transcript';
  if ('parent_tool_use_id' in record || record.type.startsWith('control_')) return 'stream-json';
  if ('session_id' in record && ('uuid' in record || STREAM_TYPES.has(record.type))) return 'stream-json';
  return record.type === 'result' && 'subtype' in record ? 'stream-json' : undefined;
}

/** Whether a record that has lost those keys is still plainly one of Claude Code's. */
export function resemblesRecord({ type, message, uuid, subtype }: Fields): boolean {
  return typeof type === 'string' && STREAM_TYPES.has(type) && (message ?? uuid ?? subtype) !== undefined;
}

/** Early releases gave these events no `uuid`. */
const STREAM_TYPES: ReadonlySet<string> = new Set(['system', 'user', 'assistant', 'result']);
