import { cpSync, rmSync } from 'node:fs';
import t from 'tap';
import { processEntry } from '../../src/mux/base/process-table.ts';
import { connectOverSsh } from '../../src/mux/ssh/connect.ts';
import { network } from '../support/network.ts';
import { COCKPIT, type Sandbox } from '../support/sandbox.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';
import { confirm, desired, start } from './people.ts';

async function digest(box: Sandbox) {
  return (await (await box.connect()).call('intent.head', {})).digest;
}

t.test('the overnight phone revives nothing and erases nothing', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, phone] = [await net.host('desk'), await net.host('phone')];
  for (const name of ['api', 'docs', 'web']) await start(desk, name);
  await confirm(desk, 'park', 'api');
  t.match(await phone.ok('sync', 'desk'), 'Synced with desk: 0 sent, 4 received.');
  t.match(await phone.session('web'), { host: 'desk', local: false, away: true, desired: 'warm' });
  const web = await desk.session('web');

  desk.wire.down();
  await confirm(desk, 'close', 'api');
  await confirm(desk, 'close', 'docs');
  await start(desk, 'fresh');
  await confirm(phone, 'reopen', 'api');
  await confirm(phone, 'park', 'docs');
  t.match(await confirm(phone, 'close', 'desk:web'), /not yet delivered/);
  t.match(await phone.ok('ls'), /docs .*not yet delivered/);
  t.equal((await phone.cockpit('sync', 'desk')).code, 1);
  t.ok(processEntry(web.pid as number), 'a decision waits for the sync');

  desk.wire.up();
  const told = await phone.ok('sync', 'desk');
  t.match(told, /reopen.*api|api.*reopen/);
  t.match(told, /park.*docs|docs.*park/);
  const expected = { api: 'closed', docs: 'closed', web: 'closed', fresh: 'warm' };
  t.same([await desired(desk), await desired(phone)], [expected, expected]);
  await until(() => !processEntry(web.pid as number));
  t.equal((await desk.session('api')).pid, null);
  t.notOk((await phone.sessions()).some(({ undelivered }) => undelivered));
  t.match(await phone.ok('why', 'api'), /had not seen/);

  await confirm(phone, 'reopen', 'api');
  await phone.ok('sync', 'desk');
  t.equal((await desk.session('api')).desired, 'warm', 'a reopen that has seen the close counts');
  t.equal((await phone.status()).keeperPid, null, 'the phone has run nothing');
});

t.test('three hosts end equal in any order, through a third', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const hosts = { a: await net.host('a'), b: await net.host('b'), c: await net.host('c') };
  const orders = [
    ['ab', 'bc', 'ab'],
    ['ca', 'ba', 'cb'],
    ['bc', 'ac', 'bc'],
  ];
  for (const [round, order] of orders.entries()) {
    for (const [name, box] of Object.entries(hosts)) await box.script(`${name}${round}`, 'exec cat');
    if (round > 0) await hosts.a.ok('close', `c${round - 1}`);
    if (round > 0) await hosts.b.ok('park', `c${round - 1}`, `a${round - 1}`);
    for (const [from, to] of order) await hosts[from].ok('sync', to);
    t.equal(new Set(await Promise.all(Object.values(hosts).map(digest))).size, 1, order.join(' '));
  }
  t.match(await desired(hosts.c), { a0: 'parked', b0: 'warm', c0: 'closed', c1: 'closed', c2: 'warm' });
});

t.test('a state folder that was restored or copied hides nothing', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, phone, clone] = [await net.host('desk'), await net.host('phone'), await net.host('clone')];
  await start(desk, 'old');
  await desk.ok('server', 'stop');
  cpSync(desk.paths.state, clone.paths.state, { recursive: true });
  await start(desk, 'lost');
  await phone.ok('sync', 'desk');

  await desk.ok('server', 'stop');
  rmSync(desk.paths.state, { recursive: true });
  cpSync(clone.paths.state, desk.paths.state, { recursive: true });
  await start(desk, 'restored');
  await start(clone, 'copied');
  for (const host of ['desk', 'clone', 'desk']) await phone.ok('sync', host);
  const expected = { old: 'warm', lost: 'warm', restored: 'warm', copied: 'warm' };
  for (const box of [desk, phone, clone]) t.same(await desired(box), expected);
});

t.test('a bad batch is refused whole, and a sync that is cut is run again', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, phone] = [await net.host('desk'), await net.host('phone')];
  for (const name of ['one', 'two']) await phone.script(name, 'exec cat');
  const near = await phone.connect();
  const entries = await near.call('intent.entries', { ids: await near.call('intent.ids', { prefixes: [''] }) });
  const far = await connectOverSsh('desk', { env: phone.env, reconnecting: true });
  await t.rejects(far.call('intent.merge', { entries: [...entries, Buffer.from('not an entry')] }));
  far.close();
  t.same(await desk.sessions(), []);

  desk.wire.delayMs = 60;
  const before = desk.wire.bytes;
  await phone.ok('ls', '--host', 'desk');
  const throughLogin = 2 * desk.wire.bytes - before;
  const cutShort = phone.cockpit('sync', 'desk');
  await until(() => desk.wire.bytes > throughLogin);
  desk.wire.cut();
  t.match(await cutShort, { code: 1, stderr: /cut short.*run it again/ });
  desk.wire.delayMs = 0;
  await phone.ok('sync', 'desk');
  t.equal(await digest(desk), await digest(phone));
});

t.test('proof of a person is needed over SSH as at the desk', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, laptop] = [await net.host('desk'), await net.host('laptop')];
  await start(desk, 'api');
  t.equal((await laptop.exec([...COCKPIT, 'close', 'api', '--host', 'desk'], { input: 'y\n' })).code, 3);
  t.equal((await laptop.exec([net.sshd.ssh, 'desk', 'cockpit close api'], { input: 'y\n' })).code, 3);
  for (const env of [{ CI: '1' }, { CLAUDECODE: '1' }, { COCKPIT_PANE: 'pane' }]) {
    t.equal(await laptop.open(['close', 'api', '--host', 'desk'], { env }).exited, 3, Object.keys(env)[0]);
  }
  t.same(await desired(desk), { api: 'warm' });

  await confirm(laptop, 'park', 'api', '--host', 'desk');
  const phone = laptop.terminal([net.sshd.ssh, '-t', 'desk', 'cockpit close api']);
  await phone.sees('[y/N]');
  phone.type('y\r');
  t.equal(await phone.exited, 0);
  const story = await desk.ok('why', 'api');
  t.match(story, /refused/);
  t.match(story, /close.*127\.0\.0\.1/, 'a plain ssh login is named by its address');
});
