import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { signalProcess } from '../../src/mux/base/processes.ts';
import { ClaudeSandbox } from '../support/claude.ts';
import { network } from '../support/network.ts';
import { Sandbox } from '../support/sandbox.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';
import { confirm, start } from './people.ts';

const isAway = async (box) => !JSON.parse(await box.ok('host', 'ls', '--json'))[0].connected;

t.test(
  'new HOST:NAME and doctor work there, and a chat stays readable while its host is away',
  NEEDS_SSHD,
  async (t) => {
    const net = await network(t);
    const [desk, laptop] = [await net.join('desk', await ClaudeSandbox.start()), await net.host('laptop')];
    await laptop.ok('host', 'add', 'desk');
    await laptop.ok('new', 'desk:api', '--cwd', 'shop', '--detach');
    await desk.reaches('api', 'idle');
    t.match(await laptop.ok('doctor', '--host', 'desk'), new RegExp(`^✓ Node[\\s\\S]*${desk.root}`));
    await desk.turn('api', '[echo] kept');
    await desk.turn('api', '[bash]', 'waiting');
    await laptop.ok('chat', 'desk:api');

    await desk.ok('server', 'stop');
    await laptop.ok('server', 'restart');
    await until(() => isAway(laptop));
    t.match(await laptop.cockpit('chat', 'desk:api'), {
      code: 0,
      stdout: /You said: kept/,
      stderr: /as it was last read/,
    });
    const client = laptop.open(['attach', 'desk:api', '--chat']);
    await client.sees('You said: kept');
    t.notMatch(client.statusLine(), '◆');
    client.command('x');
    await client.sees(/desk:api was \w+ when desk was last reached/);
    client.type('n');

    const waiting = laptop.cockpit('wait', 'desk:api', '--for', 'idle,asleep');
    await desk.turn('api', '[echo] back');
    t.match(await waiting, { code: 0 }, 'wait waits for the host');
    await client.sees(/You said: kept[\s\S]*You said: back/);
    t.equal(client.text().split('You said: kept').length, 2);
  },
);

t.test('a far server that hangs is noticed', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, laptop] = [await net.host('desk'), await net.host('laptop')];
  await start(desk, 'api');
  await laptop.ok('host', 'add', 'desk');
  const { pid } = await desk.status();
  signalProcess(pid, 'SIGSTOP');
  desk.onClose(() => signalProcess(pid, 'SIGCONT'));
  await until(async () => /does not answer/.test(await laptop.ok('host', 'ls')));
  t.match(await laptop.session('api'), { away: true });
  t.match((await laptop.cockpit('doctor', '--host', 'desk')).stdout, /✗ Server .*is suspended/);
});

t.test('"not yet delivered" clears through a third host, and only once it has been', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, hub, phone] = [await net.host('desk'), await net.host('hub'), await net.host('phone')];
  await start(desk, 'api');
  await hub.ok('sync', 'desk');
  await phone.ok('host', 'add', 'hub');
  await confirm(phone, 'close', 'api');
  await until(async () => (await hub.session('api')).desired === 'closed');
  await phone.ok('sync', 'hub');
  t.match(await phone.session('api'), { undelivered: true });
  await hub.ok('sync', 'desk');
  await until(async () => !(await phone.session('api')).undelivered);
  t.equal((await desk.session('api')).desired, 'closed');
});

t.test("cockpit and Node are found on a login's PATH, which is asked for once", NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [laptop, box] = [await net.host('laptop'), new Sandbox()];
  const managed = join(box.home, '.nvm/v 20');
  mkdirSync(join(box.home, '.nvm'));
  renameSync(box.bin, managed);
  mkdirSync(box.bin);
  writeFileSync(join(box.home, '.profile'), `echo Welcome; PATH="${managed}:$PATH"\n`);
  await net.join('desk', box);

  for (const name of ['a', 'b']) await laptop.ok('new', `desk:${name}`, '--detach', '--disposable', '--', 'cat');
  await laptop.ok('host', 'add', 'desk');
  t.notOk(await isAway(laptop));
  t.equal(net.sshd.commands('desk').filter((line) => line.includes('$SHELL')).length, 1);
});
