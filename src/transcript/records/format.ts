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

/** Early releases gave these events no `uuid`. */
const STREAM_TYPES: ReadonlySet<string> = new Set(['system', 'user', 'assistant', 'result']);
