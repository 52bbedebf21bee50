import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { Repository } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { inWorktree, shell, UNASKED } from './support.ts';

const isChangeSet = new Ajv({ strict: false }).compile(JSON.parse(readFileSync('schemas/changes.schema.json', 'utf8')));

async function paths(box, ...args: string[]): Promise<string[]> {
  const changes = JSON.parse(await box.ok('diff', ...args, '--json'));
  if (!isChangeSet(changes)) throw new Error(JSON.stringify(isChangeSet.errors));
  return changes.files.map(({ path }) => path);
}

for (const hooks of [true, false]) {
  await t.test(`each scope has its own changes, ${hooks ? 'with' : 'without'} hooks`, async (t) => {
    const box = await claudeSandbox(t, { ...UNASKED, disableAllHooks: !hooks });
    const repository = Repository.create(box);
    repository.write({ 'before.txt': 'mine\n' });
    const internals = repository.internals();
    await box.claude('shop');
    t.equal(await box.ok('diff', 'shop'), '');
    await box.turn('shop', '[edit]');
    t.same(await paths(box, 'shop', '--turn'), ['cart.js', 'tax.js']);
    t.same(repository.internals(), internals, 'the repository is untouched');

    repository.write({ 'between.txt': 'mine\n' });
    await box.ok('server', 'restart');
    t.same(await paths(box, 'shop', '--turn'), ['cart.js', 'tax.js'], "the person's own change is in no turn");
    await box.turn(
      'shop',
      shell('echo new > made.txt && git add made.txt && git commit -qm Made && mv README.md SHOP.md'),
    );
    t.equal(
      await box.ok('diff', 'shop', '--turn', '--stat'),
      'R  README.md → SHOP.md\nA  made.txt             +1\n2 files +1\n',
    );
    t.same(await paths(box, 'shop'), ['SHOP.md', 'between.txt', 'cart.js', 'made.txt', 'tax.js']);
    const call = (await box.chat('shop')).find(({ name }) => name === 'Edit');
    t.same(await paths(box, 'shop', '--at', call.id), ['cart.js', 'tax.js']);
    t.match(await box.exec(['git', 'apply', '--check', '-R'], { input: await box.ok('diff', 'shop') }), { code: 0 });
    t.match((await box.session('shop')).changes, { files: 5, added: 5, removed: 1 });
    await box.turn('shop', '[echo]');
    t.equal(await box.ok('diff', 'shop', '--turn'), '');
    await box.turn('shop', '!echo typed > typed.txt');
    await until(async () => (await paths(box, 'shop', '--turn')).join() === 'typed.txt');

    await box.ok('close', 'shop');
    await until(() => readdirSync(join(box.paths.state, 'changes')).length === 0);
    t.match(await box.cockpit('diff', 'shop'), {
      code: 0,
      stdout: /\+\+\+ b\/tax.js/,
      stderr: /only the edits in the transcript/,
    });
  });
}

await t.test('a line leads to the turn that wrote it', async (t) => {
  const box = await claudeSandbox(t, UNASKED);
  const repository = Repository.create(box, { list: 'a\nb\nc\n' });
  await box.claude('shop');
  await box.turn('shop', shell("printf 'a\\nb\\nc\\nsame\\n' > list"));
  await box.turn('shop', shell("printf 'same\\na\\nc\\nsame\\n' > list"));
  await box.turn('shop', '[edit]');
  await paths(box, 'shop');
  repository.write({ list: 'mine\nsame\na\nc\nsame\n' });
  const [server, items] = [await box.connect(), await box.chat('shop')];
  const { from, to } = JSON.parse(await box.ok('diff', 'shop', '--json'));
  const blame = (path, side, line, text = '') =>
    server.call('changes.blame', { session: 'shop', from, to, path, oldPath: null, side, line, text });
  const [first, second] = items.filter(({ kind }) => kind === 'user').map(({ id }) => id);
  t.same(
    [await blame('list', 'new', 5), await blame('list', 'new', 2), await blame('list', 'old', 2)],
    [first, second, second],
  );
  t.equal(await blame('list', 'new', 1), null);
  t.equal(await blame('tax.js', 'new', 1, 'export const RATE = 0.19;'), items.find(({ name }) => name === 'Write').id);
});

await t.test('sessions that share a folder or a file are told of each other', async (t) => {
  const box = await claudeSandbox(t, UNASKED);
  Repository.create(box);
  for (const name of ['one', 'two']) await box.claude(name);
  await inWorktree(box, 'apart', '--disposable');
  await box.turn('one', shell('echo 1 >> cart.js'));
  t.match(await box.cockpit('diff', 'two'), {
    stdout: /cart.js/,
    stderr: /shared with one, so a change may be another's/,
  });
  await box.turn('apart', shell('echo 2 >> cart.js'));
  await until(async () => (await box.session('one')).changes.overlaps.length > 0);
  t.same((await box.session('one')).changes.overlaps, [{ session: 'apart', files: 1, example: 'cart.js' }]);
  t.same((await box.session('two')).changes.overlaps, []);
  t.match(await box.ok('ls'), /apart .* ~\/shop \(worktree-apart-\w+\)/);

  const desk = box.open(['attach', 'one']);
  await desk.sees('Message Claude');
  desk.command('s');
  await desk.sees(/shop ~\/shop ──.*apart .*\[cart.js also in one\].*1 file \+1/s);
  t.notMatch(desk.text(0, 88), '.claude/worktrees');
});

await t.test('a folder that is no repository shows the edits in the transcript', async (t) => {
  const box = await claudeSandbox(t, UNASKED);
  await box.claude('shop');
  await box.turn('shop', '[edit]');
  const { stdout, stderr } = await box.cockpit('diff', 'shop');
  t.match(stderr, 'no git repository');
  t.match(await box.exec(['git', 'apply', '-R'], { input: stdout }), { code: 0 });
  t.notOk(existsSync(join(box.project, 'tax.js')));
  t.same(await paths(box, 'shop', '--turn'), ['cart.js', 'tax.js']);
  await box.script('plain', 'exec cat');
  t.match(await box.cockpit('diff', 'plain'), { code: 2, stderr: /plain pane/ });
  t.match(await box.cockpit('diff', 'shop', '--at', 'nothing'), { code: 2, stderr: /no item "nothing"/ });
});

await t.test('a snapshot that hangs or fails holds up no turn', async (t) => {
  const box = await claudeSandbox(t, UNASKED);
  Repository.create(box);
  const [gate, broken] = [join(box.root, 'gate'), join(box.root, 'broken')];
  const script = `case "$GIT_INDEX_FILE" in */changes/*)
    while [ -e ${gate} ]; do sleep 0.1; done
    [ -e ${broken} ] && { echo 'fatal: no space' >&2; exit 128; };; esac; exec /usr/bin/git "$@"`;
  writeFileSync(join(box.bin, 'git'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  await box.claude('shop');
  await paths(box, 'shop');
  writeFileSync(gate, '');
  await box.turn('shop', '[edit]');
  t.equal((await box.said('shop')).at(-1), 'Added `tax.js` and fixed the total.');
  writeFileSync(broken, '');
  rmSync(gate);
  t.match(await box.cockpit('diff', 'shop'), {
    code: 0,
    stdout: /tax.js/,
    stderr: /No snapshot could be taken \(no space\)/,
  });
  rmSync(broken);
  t.same(await paths(box, 'shop', '--turn'), ['cart.js', 'tax.js']);
});
