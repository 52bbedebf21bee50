import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { readCard } from '../support/reading.ts';
import { deskAndPhone, write } from './desk-and-phone.ts';

t.test('lines are sent as one message, the next is queued, and Esc interrupts', async (t) => {
  const { box, desk, phone } = await deskAndPhone(t);
  phone.type('first line\nsecond line\\\rthird [endless]\r');
  await phone.sees(/❯ first line\n +second line\n +third \[endless\].*● working/s);
  await write(phone, 'and then [ping]');
  await phone.sees(/and then \[ping\] +queued/);
  await desk.sees(/and then \[ping\] +queued/);
  phone.type('\x1b');
  await phone.sees(/Interrupted.*❯ and then \[ping\].*PONG-1/s);
  const prompts = (await box.chat('shop')).filter(({ kind }) => kind === 'user').map(({ text }) => text);
  t.same(prompts, ['first line\nsecond line\nthird [endless]', 'and then [ping]']);
  await phone.stopsSeeing('queued');
});

t.test('typing at a permission allows nothing, and the text is kept whole', async (t) => {
  const { box, phone } = await deskAndPhone(t);
  await write(phone, 'Make the folder [bash]');
  await phone.sees('1 Allow');
  await readCard();
  phone.type('8081\r');
  await phone.sees(/Not sent: .*❯ 8081$/ms);
  phone.type('\x03\t1 more thing\r');
  await phone.sees(/Not sent: .*❯ 1 more thing$/ms);
  t.equal((await box.session('shop')).status, 'waiting');
  t.notOk(existsSync(join(box.project, 'build')));
});

t.test('a message that a dialog keeps out stays, and what is no menu brings the terminal forward', async (t) => {
  const { box, phone } = await deskAndPhone(t);
  await write(phone, 'Make the folder [bash]');
  await phone.sees('1 Allow');
  await write(phone, 'wait [ping]');
  await phone.sees(/Not sent: .*❯ wait \[ping\]/s);
  phone.type('\t1\r');
  await phone.sees(/The build folder is ready.*○ idle/s);
  phone.type('\r');
  await phone.sees('PONG-1');
  t.equal((await box.said('shop')).filter((text) => text === 'wait [ping]').length, 1);

  await write(phone, '/status');
  await phone.sees('esc to close');
});

t.test('drafts outlast switching and a restart of the server, and one reopens a parked session', async (t) => {
  const box = await claudeSandbox(t);
  await Promise.all([box.claude('one'), box.claude('two')]);
  await box.turn('one', 'hello [ping]');
  const client = box.open(['attach', 'one', '--chat'], { cols: 60, rows: 30 });
  await client.sees('PONG-1');
  client.type('again [ping]');
  client.command('n');
  await client.sees(/No messages yet.*❯ Message Claude/s);
  await box.ok('server', 'restart');
  client.command('p');
  await client.sees(/PONG-1.*❯ again \[ping\]/s);

  await box.ok('park', 'one');
  await client.sees(/PONG-1.*‖ parked.*❯ again \[ping\]/s);
  client.type('\r');
  await client.sees('PONG-2');
  t.equal((await box.session('one')).desired, 'warm');
  t.same(await box.said('one'), ['hello [ping]', 'PONG-1', 'again [ping]', 'PONG-2']);
});

t.test('a paste of 1 MB arrives whole, and one of 5 MB is refused whole', async (t) => {
  const { box, phone } = await deskAndPhone(t);
  const lines = (count) => Array.from({ length: count }, (_, n) => `${n} `.padEnd(99, 'x')).join('\n');
  phone.paste(lines(50_000));
  await phone.sees('Nothing was pasted');
  const text = `[ping] ${lines(10_000)}`;
  phone.paste(text);
  await phone.sees('10,000 lines');
  phone.type('\r');
  await phone.sees(/more lines.*PONG-1/s);
  t.ok((await box.said('shop'))[0] === text);
});
