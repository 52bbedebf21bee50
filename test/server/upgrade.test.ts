import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { processPath } from '../../src/mux/host/processes.ts';
import { keeperApi } from '../../src/mux/protocol/api/keeper.ts';
import { VERSION } from '../../src/mux/protocol/version.ts';
import { sandbox } from '../support/sandbox.ts';

const ROOT = join(import.meta.dirname, '../..');

t.test("the keeper's protocol still has all that it was first released with", async (t) => {
  const released = JSON.parse(readFileSync(join(ROOT, 'fixtures/keeper/protocol-1.json'), 'utf8'));
  const now = JSON.parse(JSON.stringify(keeperApi));
  t.hasStrict(now, released);
  const requiredIn = (schema, like) =>
    typeof like === 'object' && like !== null
      ? Object.keys(like).map((key) => (key === 'required' ? schema[key] : requiredIn(schema[key], like[key])))
      : null;
  t.same(requiredIn(now, released), requiredIn(released, released), 'what it has gained is optional');
});

t.test('a newer server takes over an older keeper that lacks some of its methods', async (t) => {
  const box = sandbox(t);
  const older = join(box.root, 'older/dist');
  cpSync(dirname(processPath('cockpit')), older, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(older, '../node_modules'));
  writeFileSync(join(older, '../package.json'), '{"type": "module"}');
  for (const file of readdirSync(older).filter((name) => name.endsWith('.js'))) {
    const code = readFileSync(join(older, file), 'utf8').replaceAll(`"${VERSION}"`, '"0.0.1"');
    writeFileSync(
      join(older, file),
      file === 'keeper.js' ? code.replace(/^ +(history|palette): \(/gm, 'lacking_$1: (') : code,
    );
  }
  await box.exec(['node', join(older, 'cockpit.js'), 'new', 'old', '--detach', '--', 'cat']);
  const [before, { pid }] = [await box.status(), await box.session('old')];
  t.equal(before.version, '0.0.1');

  await box.ok('server', 'restart');
  t.match(await box.status(), { version: VERSION, keeperPid: before.keeperPid });
  const client = box.open(['attach']);
  await client.sees('old');
  client.type('\x1b]11;rgb:0000/0000/0000\x1b\\\x02[');
  await client.sees('an older cockpit');
  client.type('still typing\r');
  await client.sees('still typing\nstill typing');
  t.equal((await box.session('old')).pid, pid);
});
