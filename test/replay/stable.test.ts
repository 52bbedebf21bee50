import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { diffLogs, readChat, renderStable } from '../../src/replay/index.ts';
import { sandbox } from '../support/sandbox.ts';
import { assistant, call, done, FIXTURES, init, result, stream, transcript, user } from '../transcript/build.ts';

const box = sandbox(t);
const bytes = (log: string) => [Buffer.from(log)];
const stable = async (log: string, options = {}) => renderStable(await readChat(bytes(log)), options);
const run = ({ cwd = '/shop', ms = 510, code = 'a + b', id = 'toolu_01aaaaaaaaaaaaaaaaaaaaaa' }) =>
  stream(
    { ...init, cwd },
    assistant(call(id, 'Write', { file_path: `${cwd}/sum.js`, content: `// sum\n${code}\n` })),
    user([result(id, `Created ${cwd}/sum.js`)]),
    assistant(call(`${id}2`, 'Bash', { command: 'npm test' })),
    user([result(`${id}2`, `3 passed in ${ms}ms`)]),
    assistant('Done.'),
    done({ duration_ms: ms, total_cost_usd: ms / 1e4 }),
  );
const again = run({ cwd: '/builds/7', ms: 851, id: 'toolu_01bbbbbbbbbbbbbbbbbbbbbb' });

t.test('the stable form has the content, and nothing that varies', async (t) => {
  const form = await stable(run({}));
  t.match(
    form,
    /Write <project>\/sum.js\n {2}content:\n {4}\/\/ sum\n {4}a \+ b\n[\s\S]*result: 3 passed in <duration>/,
  );
  t.equal(await stable(again), form);
  t.not(await stable(run({ code: 'a - b' })), form);
  t.not(
    await stable(run({ code: 'sleep(5ms)' })),
    await stable(run({ code: 'sleep(6ms)' })),
    'a time in a file is content',
  );
  t.match(await stable(run({}), { masks: [/\d+ passed/] }), 'result: <masked> in');
  t.match(
    await stable(readFileSync(join(FIXTURES, 'transcripts/edit.jsonl'), 'utf8')),
    /diff:[\s\S]*\+ {2}return .*quantity/,
  );
});

t.test('--expect takes folders', async (t) => {
  mkdirSync(join(box.project, 'logs/nightly'), { recursive: true });
  const write = (name, log) => writeFileSync(join(box.project, 'logs', name), log);
  const expect = (...more) => box.cockpit('replay', 'show', 'logs', '--stable', '--expect', 'golden', ...more);
  write('a.jsonl', run({}));
  write('nightly/b.jsonl', run({}));
  t.match(await expect('--update'), { code: 0 });
  t.match(readFileSync(join(box.project, 'golden/nightly/b.txt'), 'utf8'), 'a + b');
  write('a.jsonl', again);
  t.match(await expect(), { code: 0 });
  write('nightly/b.jsonl', run({ code: 'a - b' }));
  t.match(await expect(), {
    code: 1,
    stdout: /- +a \+ b\n\+ +a - b/,
    stderr: /logs\/nightly\/b.jsonl differs from golden\/nightly\/b.txt/,
  });
});

t.test('diff lines logs up by turn and call', async (t) => {
  const turn = (prompt, ...commands) => [
    user(prompt),
    ...commands.flatMap(([command, output]) => [
      assistant(call(prompt + command, 'Bash', { command })),
      user([result(prompt + command, output)]),
    ]),
    assistant('Done.'),
  ];
  const before = transcript(...turn('Build', ['make', 'ok']), ...turn('Test', ['lint', 'ok'], ['test', '3 pass']));
  const after = transcript(...turn('Fetch'), ...turn('Build', ['make', 'ok']), ...turn('Test', ['test', '1 fails']));
  t.same(
    (await diffLogs(bytes(before), bytes(after))).map(({ turn, change, subject }) => `${turn} ${change} ${subject}`),
    ['1 added You: Fetch', '1 added Claude: Done.', '2 removed Bash lint', '2 changed Bash test'],
  );
  for (const [name, log] of Object.entries({ before, after, first: run({}), again }))
    writeFileSync(join(box.project, name), log);
  t.match(await box.cockpit('replay', 'diff', 'before', 'after'), {
    code: 1,
    stdout: /@@ turn 2 \(You: Test\): Bash test is changed @@\n[\s\S]*- +result: 3 pass\n\+ +result: 1 fails/,
  });
  t.same(await box.cockpit('replay', 'diff', 'first', 'again'), { code: 0, stdout: '', stderr: '' });
  t.match(await box.cockpit('replay', 'diff', 'first', 'none'), { code: 2 });
  const [stream, interactive] = ['streams/plain.jsonl', 'transcripts/plain.jsonl'].map((name) => join(FIXTURES, name));
  t.same(
    (await diffLogs(stream, interactive)).map(({ turn }) => turn),
    [2],
    'a stream beside a transcript',
  );
});
