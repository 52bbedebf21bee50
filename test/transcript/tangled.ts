import fc from 'fast-check';
import { ChatModel } from '../../src/transcript/model/chat-model.ts';
import { assistant, call, done, partial, piece, result, stream, system, transcript, user } from './build.ts';

const id = fc.constantFrom('a', 'b', 'c', 'd');
const parent = fc.oneof(
  fc.constant({}),
  fc.nat(12).map((n) => ({ parentUuid: `u${n}` })),
);
const under = fc.oneof(
  fc.constant({}),
  id.map((parent_tool_use_id) => ({ parent_tool_use_id })),
);
const messages = (more) => [
  fc.tuple(id, more).map(([words, fields]) => assistant(words, fields)),
  fc.tuple(id, more).map(([name, fields]) => assistant(call(name), fields)),
  fc.tuple(id, id).map(([name, words]) => user([result(name, words)])),
];
/** Logs with rewinds, late results, subagents and streamed text, in any order. */
export const tangledLog = fc.oneof(
  fc
    .array(
      fc.oneof(
        ...messages(parent),
        fc.tuple(id, parent).map(([words, more]) => user(words, more)),
        fc.constant(system('compact_boundary')),
      ),
      { maxLength: 25, size: 'max' },
    )
    .map((records) => transcript(...records)),
  fc
    .array(
      fc.oneof(
        ...messages(under),
        id.map((words) => piece(words)),
        fc.constantFrom(done(), partial({ type: 'message_start' })),
      ),
      { maxLength: 25, size: 'max' },
    )
    .map((events) => stream(...events)),
);

export function reading(lines: string[]): ChatModel {
  const model = new ChatModel();
  model.write(Buffer.from(lines.map((line) => `${line}\n`).join('')));
  return model;
}

export const bare = (items) => JSON.stringify(items, (key, value) => (key === 'cursor' ? undefined : value));
