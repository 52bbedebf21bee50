import { type Static, Type } from '@sinclair/typebox';

const common = {
  id: Type.String(),
  text: Type.String(),
  cursor: Type.String(),
  at: Type.Optional(Type.Number({ description: 'When its record was written, in milliseconds since 1970.' })),
};

export const ToolResult = Type.Object({
  text: Type.String(),
  isError: Type.Boolean(),
  denied: Type.Optional(Type.Boolean({ description: 'The person or a rule refused the call.' })),
  background: Type.Optional(Type.Boolean({ description: 'The work goes on; its outcome will replace this result.' })),
  patch: Type.Optional(
    Type.Array(Type.Object({ oldStart: Type.Number(), newStart: Type.Number(), lines: Type.Array(Type.String()) })),
  ),
  answers: Type.Optional(Type.Record(Type.String(), Type.String(), { description: 'By question text.' })),
});
export type ToolResult = Static<typeof ToolResult>;

export const ChatItem = Type.Recursive(
  (item) =>
    Type.Union([
      Type.Object({ kind: Type.Literal('user'), ...common }),
      Type.Object({ kind: Type.Literal('assistant'), ...common }),
      Type.Object({ kind: Type.Literal('thinking'), ...common }),
      Type.Object({
        kind: Type.Literal('tool'),
        ...common,
        name: Type.String(),
        input: Type.Unknown(),
        result: Type.Union([ToolResult, Type.Null()]),
        answered: Type.Optional(
          Type.Object(
            {
              verdict: Type.Union([Type.Literal('allowed'), Type.Literal('denied'), Type.Literal('answered')]),
              kind: Type.Union([Type.Literal('person'), Type.Literal('script'), Type.Literal('agent')]),
              by: Type.String({ description: 'As in "a person on desk" or "the agent api".' }),
            },
            { description: "In a session's chat: who answered the request for this call." },
          ),
        ),
        tasks: Type.Optional(
          Type.Array(Type.Object({ text: Type.String(), status: Type.String() }), {
            description: 'For TaskCreate and TaskUpdate, the whole list after the call.',
          }),
        ),
        items: Type.Optional(Type.Array(item, { description: "A subagent's own chat." })),
      }),
      Type.Object({ kind: Type.Literal('shell'), ...common, output: Type.Optional(Type.String()) }),
      Type.Object({
        kind: Type.Literal('marker'),
        ...common,
        output: Type.Optional(Type.String({ description: 'What a command such as /context printed.' })),
      }),
      Type.Object({ kind: Type.Literal('error'), ...common }),
      Type.Object({
        kind: Type.Literal('done'),
        ...common,
        stopReason: Type.String(),
        ok: Type.Boolean(),
        durationMs: Type.Optional(Type.Number()),
        costUsd: Type.Optional(Type.Number()),
      }),
    ]),
  { $id: 'ChatItem' },
);
export type ChatItem = Static<typeof ChatItem>;
export type ToolItem = Extract<ChatItem, { kind: 'tool' }>;

/** An item is new, or replaces the one with its id in place. */
export const ChatChange = Type.Union([
  ChatItem,
  Type.Object({ kind: Type.Literal('remove'), id: Type.String(), cursor: Type.String() }),
  Type.Object({ kind: Type.Literal('reset'), cursor: Type.String() }),
]);
export type ChatChange = Static<typeof ChatChange>;
