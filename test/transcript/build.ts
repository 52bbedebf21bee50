import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkLog } from '../../src/replay/check/check-log.ts';
import type { ChatChange, ChatItem } from '../../src/transcript/items.ts';
import { ChatModel } from '../../src/transcript/model/chat-model.ts';

export const FIXTURES = fileURLToPath(new URL('../../fixtures/', import.meta.url));

export const text = (words: string) => ({ type: 'text', text: words });
export const call = (id: string, name = 'Bash', input: object = { command: id }) => ({
  type: 'tool_use',
  id,
  name,
  input,
});
export const result = (id: string, content: unknown = 'ok', more = {}) => ({
  type: 'tool_result',
  tool_use_id: id,
  content,
  ...more,
});

/** Records of a transcript. Each is given the one before it as its parent, unless it names its own. */
export const user = (content: unknown, more = {}) => ({ type: 'user', message: { role: 'user', content }, ...more });
export const assistant = (block: string | object, more = {}, message = {}) => ({
  type: 'assistant',
  message: { role: 'assistant', content: [typeof block === 'string' ? text(block) : block], ...message },
  ...more,
});
export const system = (subtype: string, more = {}) => ({ type: 'system', subtype, ...more });
export const queue = (operation: string, more = {}) => ({
  type: 'queue-operation',
  operation,
  timestamp: 'now',
  ...more,
});

const IN_TREE = ['user', 'assistant', 'system', 'attachment', 'progress'];

export function transcript(...records): string {
  let parentUuid = null;
  return jsonl(
    records.map((record, index) => {
      if (!IN_TREE.includes(record.type)) return { sessionId: 's', ...record };
      const timestamp = new Date(index * 1000).toISOString();
      const whole = { parentUuid, uuid: `u${index}`, sessionId: 's', version: '2.1.358', timestamp, ...record };
      parentUuid = whole.uuid;
      return whole;
    }),
  );
}

/** Events of a stream. */
export const init = {
  type: 'system',
  subtype: 'init',
  cwd: '/shop',
  model: 'm',
  tools: [],
  claude_code_version: '2.1.358',
};
export const done = (more = {}) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  duration_ms: 5,
  num_turns: 1,
  stop_reason: 'end_turn',
  ...more,
});
export const partial = (event: object) => ({ type: 'stream_event', event });
export const piece = (words: string, index = 0) =>
  partial({ type: 'content_block_delta', index, delta: { type: 'text_delta', text: words } });

export function stream(...events): string {
  return jsonl(events.map((event, index) => ({ session_id: 's', uuid: `e${index}`, ...event })));
}

export function jsonl(records: unknown[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

export function modelOf(log: string | Uint8Array): ChatModel {
  const model = new ChatModel();
  model.write(Buffer.from(log));
  model.end();
  return model;
}

/** Each item as one string, with a subagent's items in a list after their call. */
export function outline(items: readonly ChatItem[]): unknown[] {
  return items.flatMap((item) => {
    if (item.kind === 'done') return [`done: ${item.ok ? 'ok' : 'failed'} ${item.stopReason}`];
    if (item.kind !== 'tool') return [`${item.kind}: ${item.text}`];
    return [
      `${item.name} ${item.text} → ${item.result?.text ?? 'pending'}`,
      ...(item.items ? [outline(item.items)] : []),
    ];
  });
}

export const chatOf = (log: string | Uint8Array) => outline(modelOf(log).items());

export async function problemsOf(log: string | Uint8Array): Promise<string[]> {
  const { problems } = await checkLog([Buffer.from(log)]);
  return problems.map(({ line, severity, code }) => `${line} ${severity} ${code}`);
}

/** What a client does with changes. */
export function applied(items: readonly ChatItem[], changes: readonly ChatChange[]): ChatItem[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  for (const change of changes) {
    if (change.kind === 'reset') byId.clear();
    else if (change.kind === 'remove') byId.delete(change.id);
    else byId.set(change.id, change);
  }
  return [...byId.values()];
}

export function scratchFolder(t): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cockpit-logs-')));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
