import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Type } from '@sinclair/typebox';
import t from 'tap';
import { VersionedFile } from '../../src/mux/base/versioned-file.ts';
import { network } from '../support/network.ts';
import { sandbox } from '../support/sandbox.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';
import { scratchFolder } from '../transcript/build.ts';

const NEWER = '{"format":2,"what":"only a later cockpit knows"}';

/** Returns a function that lists those that have since changed. */
function plant(box, files) {
  const paths = Object.keys(files).map((name) => join(box.paths.state, name));
  const texts = Object.values(files);
  paths.forEach((path, index) => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, texts[index]);
  });
  return () => paths.filter((path, index) => readFileSync(path, 'utf8') !== texts[index]);
}

t.test('a file that a later version has written meanwhile is neither replaced nor removed', async (t) => {
  const file = new VersionedFile(join(scratchFolder(t), 'file.json'), 1, Type.Object({ text: Type.String() }));
  writeFileSync(file.path, 'damaged');
  file.write({ text: 'mine' });
  t.same(file.read(), { text: 'mine' });
  writeFileSync(file.path, NEWER);
  t.equal(file.read(), undefined);
  t.throws(() => file.write({ text: 'mine' }), { code: 'newer-format' });
  t.throws(() => file.remove(), { code: 'newer-format' });
  t.equal(readFileSync(file.path, 'utf8'), NEWER);
});

t.test("a later version's layout, list of hosts and spools outlast use", async (t) => {
  const box = sandbox(t);
  const job = { format: 1, id: 'b2', title: '', imported: false, cwd: '/', createdAt: 1, store: null };
  const changed = plant(box, {
    'layouts/local.json': NEWER,
    'hosts.json': NEWER,
    'runs/spool/a1/job.json': NEWER,
    'runs/spool/a1/events': 'one\n',
    'runs/spool/b2/job.json': JSON.stringify(job),
    'runs/spool/b2/progress.json': NEWER,
    'runs/spool/b2/events': 'two\n',
  });
  await box.script('job', 'echo ready; exec cat');
  const client = box.open(['attach', 'job']);
  await client.sees('ready');
  client.command('d');
  await client.exited;
  t.match(await box.cockpit('host', 'rm', 'desk'), { code: 2, stderr: /is from a newer cockpit/ });
  t.equal(await box.ok('runs', '--json'), '[]\n');
  await box.ok('server', 'stop');
  t.same(changed(), []);
});

t.test("a later version's memory of other hosts outlasts a connection to one", NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [laptop, desk] = [await net.host('laptop'), await net.host('desk')];
  const changed = plant(laptop, { 'hosts-last-known.json': NEWER });
  await desk.script('job', 'exec cat');
  await laptop.ok('host', 'add', 'desk');
  await until(async () => (await laptop.sessions()).some(({ pid }) => pid));
  await laptop.ok('server', 'stop');
  t.same(changed(), []);
  t.match(readFileSync(join(laptop.paths.state, 'server.log'), 'utf8'), /last-known.json is from a newer cockpit/);
});
