import { newRun } from '../../src/mux/runs/outcome.ts';
import type { Run } from '../../src/replay/runs/run.ts';

export function runWith(fields: Partial<Run> & { id: string }): Run {
  const known = { title: 'a run', imported: true, host: 'worker', cwd: null, createdAt: 1_700_000_000_000 };
  return { ...newRun({ ...known, id: fields.id }), ...fields };
}

const SESSION = '2817aec2-455c-4cc8-8099-bf6cd7fa1c41';

/** Writes the lines of a stream-json log. The same `name` and calls give the same lines. */
export function events(name = 'log') {
  let count = 0;
  const line = (record: object, parent: string | null = null): string =>
    JSON.stringify({ ...record, parent_tool_use_id: parent, session_id: SESSION, uuid: `${name}-${++count}` });
  const assistant = (content: object[], parent?: string, id = `msg-${name}-${count}`): string => {
    const usage = { input_tokens: 100, output_tokens: 10 };
    return line({ type: 'assistant', message: { id, role: 'assistant', model: 'claude', content, usage } }, parent);
  };
  const partial = (event: object): string => line({ type: 'stream_event', event });
  return {
    init: () => line({ type: 'system', subtype: 'init', cwd: '/home/dev/shop' }),
    say: (text: string, parent?: string) => assistant([{ type: 'text', text }], parent),
    call: (ids: string[], tool = 'Bash', parent?: string) =>
      assistant(
        ids.map((id) => ({ type: 'tool_use', id, name: tool, input: { command: `echo ${id}`, description: id } })),
        parent,
      ),
    answer(ids: string[], parent?: string) {
      const content = ids.map((id) => ({ type: 'tool_result', tool_use_id: id, content: `output of ${id}` }));
      return line({ type: 'user', message: { role: 'user', content } }, parent);
    },
    /** A reply as it comes with partial messages on. */
    stream(words: string[]): string[] {
      const id = `msg-${name}-${count}`;
      return [
        partial({ type: 'message_start', message: { id, role: 'assistant', content: [] } }),
        partial({ type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } }),
        ...words.map((text) => partial({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
        assistant([{ type: 'text', text: words.join('') }], undefined, id),
        partial({ type: 'content_block_stop', index: 0 }),
        partial({ type: 'message_stop' }),
      ];
    },
    result: (fields: object = {}) =>
      line({
        type: 'result',
        subtype: 'success',
        is_error: false,
        stop_reason: 'end_turn',
        num_turns: 2,
        duration_ms: 1500,
        total_cost_usd: 0.25,
        usage: { input_tokens: 1000, output_tokens: 200 },
        result: 'Done.',
        ...fields,
      }),
  };
}

export const logOf = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');
