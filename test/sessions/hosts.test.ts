import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { exchange } from '../../src/intent/exchange.ts';
import { cockpitApi } from '../../src/mux/protocol/api/index.ts';
import { replicaOver } from '../../src/mux/protocol/replica.ts';
import { contentsOf } from '../intent/support.ts';
import { type Sandbox, sandbox } from '../support/sandbox.ts';
import { decide, person, startPlain } from './support.ts';

const sync = async (near: Sandbox, far: Sandbox) =>
  exchange(replicaOver(await near.connect()), replicaOver(await far.connect()));
const summary = async (box: Sandbox) => (await box.sessions()).map(({ name, desired }) => `${name} ${desired}`).sort();

t.test('no call takes a desired state, so none can write back a stale list', async (t) => {
  const takers = Object.entries(cockpitApi).filter(([, { params }]) => /"(desired|warm)"/.test(JSON.stringify(params)));
  t.same(takers, []);
});

t.test('the overnight phone revives nothing and erases nothing', async (t) => {
  const [desk, phone] = [sandbox(t), sandbox(t)];
  await startPlain(desk, 'api', 'web');
  await sync(phone, desk);
  t.match(await phone.session('api'), { local: false, pid: null });

  await decide(await person(desk), 'close', 'api');
  await startPlain(desk, 'docs');
  const thumb = await person(phone, 'phone');
  await decide(thumb, 'park', 'api', 'web');
  await decide(thumb, 'reopen', 'api');
  await phone.ok('server', 'restart');
  t.match(await phone.ok('ls'), /:web +parked .*not yet delivered/);
  t.match(await phone.session('api'), { desired: 'warm', pid: null }, 'no other host runs it');

  t.same((await sync(phone, desk)).overruled, [
    'api stays closed: the reopen from phone had not seen the close from desk',
  ]);
  for (const box of [desk, phone]) t.same(await summary(box), ['api closed', 'docs warm', 'web parked']);
  t.match(await desk.session('web'), { pid: null }, 'the park has taken effect');
  t.notMatch(await phone.ok('ls', '--all'), 'not yet delivered');
  t.match(await desk.ok('why', 'api'), /reopen +from phone .*no effect: it had not seen the close from desk/);

  await decide(await person(phone, 'phone'), 'reopen', 'api');
  await sync(desk, phone);
  t.match(await desk.session('api'), { desired: 'warm', pid: null }, 'a peer reopens it, but starts nothing');
  t.notMatch(await phone.ok('ls'), 'not yet delivered', 'whichever side began the sync');
});

t.test('a command line and refused requests stay on their host', async (t) => {
  const [desk, phone] = [sandbox(t), sandbox(t)];
  await desk.ok('new', 'api', '--detach', '--', 'sh', '-c', 'exec cat', 'hunter2-secret');
  await desk.cockpit('close', 'api');
  await sync(phone, desk);
  t.notOk(Object.keys(contentsOf(phone.paths.state)).some((file) => readFileSync(file).includes('hunter2')));
  t.notMatch(await phone.ok('why', 'api'), 'refused');
});

t.test('a copied state folder is another host, and a restored one is the same', async (t) => {
  const [desk, laptop] = [sandbox(t), sandbox(t)];
  await desk.script('api', 'exec cat');
  await desk.ok('server', 'stop');
  const backup = join(desk.root, 'backup');
  for (const copy of [backup, laptop.paths.state]) cpSync(desk.paths.state, copy, { recursive: true });

  await laptop.ok('reopen', 'api');
  t.match(await laptop.session('api'), { local: false, pid: null });
  t.match(await laptop.cockpit('send', 'api', 'hello'), { code: 1, stderr: 'api runs on' });
  await desk.script('web', 'exec cat');
  await sync(laptop, desk);

  await desk.ok('server', 'stop');
  rmSync(desk.paths.state, { recursive: true });
  cpSync(backup, desk.paths.state, { recursive: true });
  await desk.script('docs', 'exec cat');
  await sync(desk, laptop);
  for (const box of [desk, laptop]) t.same(await summary(box), ['api warm', 'docs warm', 'web warm']);
  await desk.ok('reopen', 'api');
  t.match(await desk.session('api'), { local: true, pid: Number });
  t.match(await desk.cockpit('reopen', 'web'), { code: 1, stderr: 'no record of its command' });
});
