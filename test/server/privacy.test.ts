import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { socketPath } from '../../src/mux/base/dial.ts';
import { logFile, openLog } from '../../src/mux/base/log.ts';
import { sandbox } from '../support/sandbox.ts';

const NOBODY = 65534;

t.test(
  'another user can reach no socket and read no state',
  { skip: process.getuid() !== 0 && 'needs root' },
  async (t) => {
    const box = sandbox(t);
    chmodSync(box.root, 0o755);
    await box.exec(['sh', '-c', 'umask 0; cockpit new mine --detach -- cat']);
    const asNobody = (...command) =>
      spawnSync(command[0], command.slice(1), { uid: NOBODY, gid: NOBODY, cwd: '/', env: box.env });
    t.equal(asNobody('ls', box.root).status, 0, 'the folder above is open');
    for (const path of [
      box.paths.state,
      socketPath(box.paths, 'server'),
      socketPath(box.paths, 'keeper'),
      logFile(box.paths, 'server'),
    ]) {
      t.match(String(asNobody('ls', path).stderr), 'Permission denied', path);
    }
  },
);

t.test('logs hold nothing that was typed or shown, and stay bounded', async (t) => {
  const box = sandbox(t);
  await box.script('talk', 'echo shown-secret; exec cat');
  await box.ok('send', 'talk', 'typed-secret');
  await box.ok('server', 'stop');
  for (const name of ['server', 'keeper']) t.notMatch(readFileSync(logFile(box.paths, name), 'utf8'), /secret/);

  const log = openLog(box.paths, 'noisy');
  for (let count = 0; count < 1000; count++) log('x'.repeat(10_000));
  for (const name of ['noisy.log', 'noisy.log.old']) t.ok(statSync(join(box.paths.state, name)).size < 600_000);
});

t.test('hostile names, titles and folders stay text on screen', async (t) => {
  const box = sandbox(t);
  const folder = join(box.root, '{red-fg}\x1b]0;owned\x07 #(x) $(y)');
  await box.exec(['mkdir', folder]);
  const title = String.raw`printf '\033]0;a\302\233;31mb{bold}\007ready'; exec cat`;
  await box.ok('new', 'odd', '--detach', '--cwd', folder, '--', 'sh', '-c', title);
  const client = box.open(['attach'], { cols: 200 });
  await client.sees('ready');
  client.command('s');
  await client.sees('{red-fg}');
  t.notMatch(client.output, /\x1b\]0;owned|\xc2\x9b/);
  t.notMatch(await box.ok('ls'), /\x1b/);
});
