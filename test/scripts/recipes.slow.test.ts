import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';

const page = readFileSync(new URL('../../docs/scripts.md', import.meta.url), 'utf8');
const recipes = [...page.matchAll(/```sh\n(# (\S+)[\s\S]*?)```/g)];

async function withRecipes(t) {
  const box = await claudeSandbox(t);
  for (const [, script, name] of recipes) writeFileSync(join(box.project, name), script);
  return box;
}

t.test('every recipe has a test here', async (t) => {
  t.same(
    recipes.map(([, , name]) => name),
    ['fan-out.sh', 'status.sh', 'approve.sh', 'ask-helpers.sh'],
  );
});

t.test('a fan-out of five prints each reply, and fails if a run does', async (t) => {
  const box = await withRecipes(t);
  const parts = ['admin', 'cart', 'checkout', 'mail', 'search'];
  t.match(await box.exec(['sh', 'fan-out.sh', '[echo] Review.']), {
    code: 0,
    stdout: parts.map((part) => `${part}\tsucceeded\tYou said: Review. Only in ${part}.\n`).join(''),
  });
  t.equal(JSON.parse(await box.ok('runs', '--json', '--label', 'batch=review', '--label', 'part=cart')).length, 1);
  t.match(await box.exec(['sh', 'fan-out.sh', '[err400]']), { code: 1, stdout: /^admin\tfailed\t\n/ });
});

t.test('the status bar counts what waits, is unread and works', async (t) => {
  const box = await withRecipes(t);
  const status = async () => (await box.exec(['sh', 'status.sh'])).stdout;
  for (const name of ['a', 'b', 'c']) await box.claude(name);
  t.equal(await status(), '\n');
  await box.turn('a', '[bash]', 'waiting');
  await box.turn('b', '[ping]');
  await box.ok('send', 'c', '[endless]');
  t.equal(await status(), '1 waiting, 1 unread, 1 working\n');
});

t.test('the approver allows its commands, and none that only starts like one', async (t) => {
  const box = await withRecipes(t);
  writeFileSync(join(box.bin, 'npm'), '#!/bin/sh\ntouch "ran-$1"\n', { mode: 0o755 });
  // Each look that the approver takes is a line here.
  writeFileSync(join(box.bin, 'sleep'), '#!/bin/sh\necho >> passed-over; exec /bin/sleep 0.1\n', { mode: 0o755 });
  await box.claude('api');
  const approver = box.exec(['sh', 'approve.sh', 'api']);
  await box.turn('api', '[call] Bash {"command":"npm test"}');
  t.ok(existsSync(join(box.project, 'ran-test')));
  await box.turn('api', '[call] Bash {"command":"npm test; touch stolen"}', 'waiting');
  await until(() => existsSync(join(box.project, 'passed-over')));
  t.equal((await box.session('api')).status, 'waiting');
  t.notOk(existsSync(join(box.project, 'stolen')));
  await box.ok('answer', 'api', 'deny');
  await box.reaches('api', 'idle');
  await box.ok('send', 'api', '/exit');
  t.match(await approver, { code: 0 }, 'it ends with its session');
});

t.test('an agent starts two others, gets their replies, and closes them', async (t) => {
  const box = await withRecipes(t);
  await box.claude('lead', '--allowedTools', 'Bash');
  const command = `sh ask-helpers.sh "$(printf '[%s]' echo) Any risk?"`;
  t.equal(await box.ok('send', 'lead', `[call] Bash ${JSON.stringify({ command })}`, '--wait'), 'Bash has run.\n');
  const { result } = (await box.chat('lead')).find(({ kind }) => kind === 'tool');
  t.match(result.text, /reviewer: You said: You are the reviewer\.\s+Any risk\?/);
  t.match(result.text, /tester: You said: You are the tester\.\s+Any risk\?/);
  t.same((await box.sessions()).map(({ name, desired }) => `${name} ${desired}`).sort(), [
    'lead warm',
    'reviewer closed',
    'tester closed',
  ]);
});
