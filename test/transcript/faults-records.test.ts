// Ways in which readers of these files are known to break: new shapes, plumbing, counting and the graph.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readChat } from '../../src/replay/read.ts';
import {
  assistant,
  call,
  chatOf,
  done,
  init,
  modelOf,
  problemsOf,
  queue,
  result,
  scratchFolder,
  stream,
  system,
  text,
  transcript,
  user,
} from './build.ts';

const usage = (output_tokens: number) => ({ input_tokens: 100, output_tokens });

t.test('1: an unknown record type does not end the file', async (t) => {
  const log = transcript(user('Hello'), { type: 'next-years-latch' }, assistant('Hi'));
  t.same(chatOf(log), ['user: Hello', 'assistant: Hi']);
  t.same(await problemsOf(log), ['2 warning unknown-type']);
});

t.test('2: bookkeeping with no uuid is healthy', async (t) => {
  const types = ['atis-latch', 'pr-link', 'file-history-delta', 'relocated', 'cost-state', 'worktree-state'];
  t.same(await problemsOf(transcript(...types.map((type) => ({ type })), { type: 'mode', mode: 'normal' })), []);
});

t.test('3: an unknown stream event does not end the run', async (t) => {
  const log = stream(
    init,
    { type: 'rate_limit_event', rate_limit_info: {} },
    { type: 'weather' },
    assistant('Hi'),
    done(),
  );
  t.same(chatOf(log), ['assistant: Hi', 'done: ok end_turn']);
  t.same(await problemsOf(log), ['3 warning unknown-type']);
});

t.test('4: one odd field costs only itself', async (t) => {
  const log = transcript(
    user([7, null, text('Hello')], { origin: '[scrubbed]' }),
    assistant(call('c'), {}, { usage: 'many', id: 5 }),
    user([result('c', { type: 'text', text: 'fine' })], { toolUseResult: [1] }),
  );
  t.same(chatOf(log), ['user: Hello', 'Bash c → fine']);
});

t.test('5: a task notification is not the person', async (t) => {
  const notification = '<task-notification><task-id>a</task-id><summary>Agent finished</summary></task-notification>';
  t.same(chatOf(transcript(user(notification))), ['marker: Agent finished']);
});

t.test('6: plumbing is never the title', async (t) => {
  const records = [
    user('Caveat', { isMeta: true }),
    user('<command-name>/model</command-name>'),
    user('Fix the\ncart'),
  ];
  const generated = { type: 'ai-title', aiTitle: 'Cart fix' };
  const titleOf = (...more) => modelOf(transcript(...records, ...more)).summary.title;
  t.equal(titleOf({ type: 'summary', summary: 'Another session', leafUuid: 'elsewhere' }), 'Fix the cart');
  t.equal(titleOf(generated), 'Cart fix');
  t.equal(titleOf({ type: 'custom-title', customTitle: 'Mine' }, generated), 'Mine');
});

t.test('7: editor context goes and the prompt stays', async (t) => {
  const context = '<ide_selection>lines 1 to 4</ide_selection>';
  t.same(chatOf(transcript(user([text(context), text('Why?')], { origin: { kind: 'human' } }))), ['user: Why?']);
  t.same(chatOf(transcript(user(`${context}\nWhy?`))), ['user: Why?']);
});

t.test("8: another agent's words are not the person's", async (t) => {
  const message = '<cross-session-message from="uds:/a.sock" from-name="api">Deployed</cross-session-message>';
  t.same(chatOf(transcript(user(message))), ['marker: From uds:/a.sock: Deployed']);
  t.same(chatOf(transcript(user('Deployed', { origin: { kind: 'peer' } }))), ['marker: From peer: Deployed']);
});

t.test('9: a compaction is a marker, and the turns before it stay', async (t) => {
  const boundary = system('compact_boundary', { parentUuid: null });
  const log = transcript(
    user('One'),
    assistant('1'),
    boundary,
    user('Summary', { isCompactSummary: true }),
    user('Two'),
  );
  t.same(chatOf(log), ['user: One', 'assistant: 1', 'marker: Conversation compacted', 'user: Two']);
  t.same(chatOf(stream(system('compact_boundary'), user('Summary', { isSynthetic: true }), done())), [
    'marker: Conversation compacted',
    'done: ok end_turn',
  ]);
});

t.test('10: a skill is shown as it was typed', async (t) => {
  const echo =
    '<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>the <b>cart</b></command-args>';
  t.same(chatOf(transcript(user(echo), user([text('The body')], { isMeta: true }))), ['user: /review the <b>cart</b>']);
});

t.test('11: a message typed in mid-turn is shown once, in place', async (t) => {
  const enqueue = queue('enqueue', { content: 'Tabs' });
  const remove = queue('remove', { content: 'Tabs', reason: 'absorbed_mid_turn' });
  const attachment = {
    type: 'attachment',
    attachment: { type: 'queued_command', prompt: 'Tabs', commandMode: 'prompt' },
  };
  for (const middle of [[attachment], [remove], [remove, attachment], [attachment, remove]]) {
    const model = modelOf(transcript(user('Go'), enqueue, assistant('Going'), ...middle, assistant('Gone')));
    t.same(
      model.items().map((item) => item.text),
      ['Go', 'Going', 'Tabs', 'Gone'],
    );
    t.same(model.summary.queued, []);
  }
  t.same(chatOf(transcript(enqueue, remove, assistant('Going'), attachment)), ['assistant: Going', 'user: Tabs']);
  t.same(chatOf(transcript(enqueue, queue('remove'))), [], 'one that was taken back is not shown');
});

t.test('12: usage counts once for each message', async (t) => {
  const message = { id: 'm', usage: usage(10) };
  t.equal(modelOf(transcript(assistant('A', {}, message), assistant('B', {}, message))).summary.tokens, 110);
});

t.test('13: the last usage wins, and every block stays', async (t) => {
  const log = transcript(
    assistant('A', {}, { id: 'm', usage: usage(1) }),
    assistant('Between', {}, { id: 'other', usage: usage(5) }),
    assistant(call('c'), {}, { id: 'm', usage: usage(80) }),
  );
  t.match(modelOf(log).summary.usage, { input: 200, output: 85 });
  t.same(chatOf(log), ['assistant: A', 'assistant: Between', 'Bash c → pending']);
});

t.test('14: a message in two files counts once', async (t) => {
  const folder = scratchFolder(t);
  const shared = { id: 'm', usage: usage(10) };
  const side = { isSidechain: true, agentId: 'a', sessionId: 'other' };
  mkdirSync(join(folder, 's/subagents'), { recursive: true });
  writeFileSync(
    join(folder, 's.jsonl'),
    transcript(assistant(call('c', 'Agent'), {}, shared), user([result('c')], { toolUseResult: { agentId: 'a' } })),
  );
  writeFileSync(
    join(folder, 's/subagents/agent-a.jsonl'),
    transcript(assistant('Copy', side, shared), assistant('Own', side, { id: 'n', usage: usage(1) })),
  );
  t.equal((await readChat(join(folder, 's.jsonl'))).summary.tokens, 211);
});

t.test("15: a stream's totals come from its results", async (t) => {
  const { summary } = modelOf(
    stream(
      assistant('A', {}, { id: 'm', usage: usage(1) }),
      done({ total_cost_usd: 0.1, usage: usage(500) }),
      assistant('B', {}, { id: 'n', usage: usage(1) }),
      done({ total_cost_usd: 0.3, usage: usage(200) }),
    ),
  );
  t.match(summary, { usage: { input: 200, output: 700 }, outcome: { costUsd: 0.3, turns: 2, ok: true } });
});

t.test('16: rewound turns go', async (t) => {
  const turns = [user('One'), assistant('1'), system('turn_duration'), user('Two'), assistant('2'), user('Three')];
  const kept = ['user: One', 'assistant: 1'];
  t.same(chatOf(transcript(...turns, user('Again', { parentUuid: 'u2' }))), [...kept, 'user: Again']);
  const command = user('<command-name>/model</command-name>', { parentUuid: 'u1' });
  t.same(
    chatOf(transcript(...turns, command, user('Again'))),
    [...kept, 'marker: /model', 'user: Again'],
    'a command comes between',
  );
  t.same(chatOf(transcript(...turns, user('Again', { parentUuid: null }))), ['user: Again'], 'from a new root');
  t.equal(
    chatOf(transcript(...turns, user('Again', { parentUuid: 'lost' }))).length,
    6,
    'an unsound graph hides nothing',
  );
  t.equal(
    chatOf(transcript(...turns, user('Again', { parentUuid: null, sessionId: 'next' }))).length,
    6,
    'nor do joined files',
  );
  const roots = [user('One'), assistant('1'), user('Two')].map((record) => ({ ...record, parentUuid: null }));
  t.equal(chatOf(transcript(...roots)).length, 3, 'nor does a file with no chain at all');
  const clear = user('<command-name>/clear</command-name>', { parentUuid: null });
  t.equal(chatOf(transcript(...turns, clear, user('Again'))).length, 6, 'nor does /clear in one file');
});

t.test('17: a fork or a gap is not a rewind', async (t) => {
  const log = transcript(
    user('Go'),
    assistant(call('a')),
    assistant(call('b')),
    user([result('a')], { parentUuid: 'u1' }),
    user([result('b')], { parentUuid: 'u2' }),
    assistant('Both', { parentUuid: 'never-written' }),
    { type: 'progress', data: { type: 'hook_progress' }, parentUuid: 'u1' },
    user('More'),
    system('compact_boundary', { parentUuid: 'u0', logicalParentUuid: 'u0' }),
    user('Last'),
  );
  t.same(chatOf(log), [
    'user: Go',
    'Bash a → ok',
    'Bash b → ok',
    'assistant: Both',
    'user: More',
    'marker: Conversation compacted',
    'user: Last',
  ]);
  const shared = [
    user('One'),
    assistant('1'),
    user('Desk'),
    assistant('d'),
    user('Phone', { parentUuid: 'u1' }),
    user('Desk again', { parentUuid: 'u3' }),
  ];
  t.equal(chatOf(transcript(...shared)).length, 6, 'two terminals on one session lose nothing');
});

t.test('18: history that is written again shows once', async (t) => {
  const once = transcript(user('Go'), assistant(call('c'), {}, { id: 'm', usage: usage(1) }), user([result('c')]));
  t.same(chatOf(once.repeat(5)), ['user: Go', 'Bash c → ok']);
  t.equal(modelOf(once.repeat(5)).summary.tokens, 101);
  t.same(
    await problemsOf(once.repeat(2)),
    [4, 5, 6].map((line) => `${line} warning repeated-uuid`),
  );
});

t.test('19: a cycle does not hang', async (t) => {
  const log = transcript(user('A', { parentUuid: 'u1' }), assistant('B'), user('C', { parentUuid: 'u2' }), {
    type: 'saved_hook_context',
    uuid: 'u0',
    parentUuid: 'u2',
  });
  t.same(chatOf(log), ['user: A', 'assistant: B', 'user: C']);
  t.same(await problemsOf(log), ['4 warning repeated-uuid']);
});
