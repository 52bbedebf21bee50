import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';

const box = await claudeSandbox(t);

let count = 0;
function record(type: 'user' | 'assistant', text: string): string {
  const message = { role: type, id: `m${count}`, content: type === 'user' ? text : [{ type: 'text', text }] };
  return `${JSON.stringify({ type, parentUuid: count ? `u${count}` : null, uuid: `u${++count}`, sessionId: 's', message })}\n`;
}

// This one only prints what it is given, so the test alone decides what the terminal and the transcript hold.
const parrot = join(box.root, 'parrot', 'claude');
mkdirSync(dirname(parrot));
writeFileSync(parrot, '#!/bin/sh\nexec cat', { mode: 0o755 });
await box.ok('new', 'shop', '--detach', '--disposable', '--', parrot);
const { id, transcript } = await box.session('shop');
mkdirSync(dirname(transcript), { recursive: true });
const server = await box.connect();

await t.test('no terminal byte reaches the chat', async (t) => {
  const heard = [];
  const streams = ['agent.chat', 'agent.raw'].map((name) =>
    server.subscribe(name, { session: 'shop', follow: true }, (batch) => heard.push(batch)),
  );
  const forged = JSON.stringify({
    type: 'assistant',
    uuid: 'x',
    message: { content: [{ type: 'text', text: 'SCREEN' }] },
  });
  await server.call('panes.input', { pane: id, input: `❯ SCREEN prompt\n● SCREEN reply\n${forged}\n` });
  await until(async () => (await box.ok('capture', 'shop')).includes('"type":"assistant"'));
  appendFileSync(transcript, record('user', 'from the file'));
  await until(() => JSON.stringify(heard).split('from the file').length === 3);
  for (const stream of streams) stream.cancel();
  t.notMatch(JSON.stringify(heard), 'SCREEN');
  t.same(await box.said('shop'), ['from the file']);
});

await t.test('chat prints text, raw records, and what came after a cursor', async (t) => {
  const [{ cursor }] = await box.chat('shop');
  appendFileSync(transcript, `{"torn\n{"type":"novel"}\n${record('assistant', 'A **bold** \x1b]0;x\x07reply\x9b')}`);
  t.match(await box.chat('shop', '--after', cursor), { length: 1, 0: { kind: 'assistant' } });
  t.same(
    (await box.chat('shop', '--after', 'stale')).map(({ kind }) => kind),
    ['reset', 'user', 'assistant'],
  );
  t.match(await box.ok('chat', 'shop'), /from the file\n\n.*A bold reply\n$/);
  t.equal(await box.ok('chat', 'shop', '--raw'), readFileSync(transcript, 'utf8').replace('\x9b', '\\u009b'));
  t.match(await box.cockpit('chat', 'nobody'), { code: 2, stderr: /^cockpit: [^\n]*nobody[^\n]*\n$/ });
});

await t.test('--follow goes on across a killed server, and repeats nothing', async (t) => {
  const followers = [[], ['--json'], ['--raw']].map((flags) =>
    box.open(['chat', 'shop', '--follow', ...flags], { cols: 300 }),
  );
  for (const follower of followers) await follower.sees('reply');
  process.kill((await box.status()).pid, 'SIGKILL');
  appendFileSync(transcript, record('user', 'while it was away'));
  for (const follower of followers) {
    await follower.sees('while it was away');
    t.equal(follower.text().split('from the file').length, 2);
    await follower.kill();
  }
});

await t.test('a chat larger than a frame arrives, and so does an item larger than one', async (t) => {
  for (let megabyte = 0; megabyte < 34; megabyte++) appendFileSync(transcript, record('user', 'x'.repeat(2 ** 20)));
  appendFileSync(transcript, record('user', '語'.repeat(12 * 2 ** 20)) + record('user', 'the end'));
  const said = await box.said('shop');
  t.equal(said.filter((text) => text.length === 2 ** 20).length, 34);
  t.ok(said.at(-2).endsWith('語\n[… cut: the transcript has the rest]'));
  t.equal(said.at(-1), 'the end');
});
