import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { processEntry } from '../../src/mux/base/process-table.ts';
import { network } from '../support/network.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';

async function attached(t, script: string, ...flags: string[]) {
  const net = await network(t);
  const [desk, laptop] = [await net.host('desk'), await net.host('laptop')];
  await desk.script('job', `echo READY; ${script}`);
  const client = laptop.open(['attach', 'job', '--host', 'desk', ...flags]);
  await client.sees('READY');
  return { desk, laptop, client };
}

t.test('a silent link is told of, and the screen resumes with no offline key replayed', NEEDS_SSHD, async (t) => {
  const { desk, client } = await attached(t, 'exec cat');
  desk.wire.freeze();
  await client.sees('reconnecting');
  client.type('offline ');
  const pane = (await desk.session('job')).id;
  await (await desk.connect()).call('panes.input', { pane, input: 'meanwhile ' });
  t.ok(client.shows('READY'), 'the last screen stays');

  desk.wire.up();
  await client.sees('meanwhile');
  await client.stopsSeeing('reconnecting');
  client.type('online');
  await client.sees('online');
  t.equal(await desk.ok('capture', 'job'), 'READY\nmeanwhile online\n');
});

t.test('a slow link skips screens, and holds up neither the pane nor the desk', NEEDS_SSHD, async (t) => {
  const { desk, client } = await attached(t, 'read go; head -c 6000000 /dev/urandom | base64; echo DRAINED; exec cat');
  const atDesk = desk.open(['attach', 'job']);
  await atDesk.sees('READY');
  const before = desk.wire.bytes;
  desk.wire.freeze();
  atDesk.type('\r');
  await atDesk.sees('DRAINED');
  desk.wire.up();
  await client.sees('DRAINED');
  t.ok(desk.wire.bytes - before < 100_000, 'a few screens of the 8 MB crossed');
});

t.test("a client outlives the far server's restart, and stays read-only", NEEDS_SSHD, async (t) => {
  const { desk, client } = await attached(t, 'exec cat', '--read-only');
  const { pid } = await desk.status();
  process.kill(pid, 'SIGKILL');
  await until(() => desk.wire.connections > 1);
  const pane = (await desk.session('job')).id;
  await (await desk.connect()).call('panes.input', { pane, input: 'again ' });
  await client.sees('again');
  client.type('typed');
  client.command('d');
  t.equal(await client.exited, 0);
  t.equal(await desk.ok('capture', 'job'), 'READY\nagain\n');
});

t.test('detaching does not wait for a reconnection that hangs', NEEDS_SSHD, async (t) => {
  const { desk, laptop, client } = await attached(t, 'exec cat');
  const pidFile = join(laptop.root, 'pid');
  writeFileSync(laptop.env.COCKPIT_SSH, `#!/bin/sh\necho $$ > ${pidFile}\nexec sleep 600\n`);
  desk.wire.cut();
  const pid = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8')));
  client.command('d');
  t.equal(await client.exited, 0);
  await until(() => !processEntry(pid), 'ssh to be ended with it');
});
