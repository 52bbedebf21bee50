import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';
import { lastAnswers } from './watch.ts';

const LOOKS = [
  { name: 'the main-screen renderer, in a named session', settings: { tui: 'default' }, args: ['--name', 'a name'] },
  { name: 'vim keys, 45x30', state: { editorMode: 'vim' }, size: { cols: 45, rows: 30 } },
  { name: 'no colour', env: { NO_COLOR: '1' } },
  { name: 'a pane so small that the tab bar scrolls away', size: { cols: 40, rows: 20 }, hooks: true },
];

for (const { name, settings, state, env, size, args = [], hooks = false } of LOOKS) {
  t.test(`sending and answering work with ${name}`, async (t) => {
    const box = await claudeSandbox(t, { ...settings, disableAllHooks: !hooks });
    const stateFile = join(box.env.CLAUDE_CONFIG_DIR, '.claude.json');
    writeFileSync(stateFile, JSON.stringify({ ...JSON.parse(readFileSync(stateFile, 'utf8')), ...state }));
    Object.assign(box.env, env);
    await box.claude('shop', ...args);
    const server = await box.connect();
    const { id: pane } = await box.session('shop');
    if (size) await server.call('panes.fit', { pane, size, claim: true });

    await server.call('panes.input', { pane, input: 'my draft' });
    await until(async () => (await box.ok('capture', 'shop')).includes('my draft'));
    await box.turn('shop', '[askwide]', 'waiting');
    await box.ok('answer', 'shop', 'Server side', 'Tiles', 'English,日本語', 'Now');
    await box.reaches('shop', 'idle');
    t.same(await lastAnswers(box), ['Server side', 'Tiles', 'English, 日本語', 'Now']);

    await box.turn('shop', '[bash]', 'waiting');
    await box.ok('answer', 'shop', 'allow');
    await box.turn('shop', 'last [echo]');
    t.ok(existsSync(join(box.project, 'build/stamp')));
    t.match(await box.said('shop'), { 0: '[askwide]' });
    t.equal((await box.said('shop')).at(-1), 'You said: last');
    t.match(await box.ok('capture', 'shop'), /❯\smy draft\n/);
  });
}
