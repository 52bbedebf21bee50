import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';

const SHIFT_TAB = '\x1b[Z';

for (const [how, settings] of [
  ['with hooks', {}],
  ['with hooks disabled', { disableAllHooks: true }],
] as const) {
  await t.test(`a session wakes with the mode, model and name that it was left with, ${how}`, async (t) => {
    const box = await claudeSandbox(t, settings);
    await box.claude('shop', '--permission-mode', 'acceptEdits', '--model', 'sonnet', '-n', 'first');
    await box.turn('shop', '/model fable');
    await box.turn('shop', '/rename second');
    await box.press('shop', SHIFT_TAB);
    await box.shows('shop', 'plan mode on');
    await box.turn('shop', 'one [echo]');
    await box.ok('server', 'stop');
    await box.turn('shop', 'two [echo]');
    t.match(await box.ok('capture', 'shop'), /─ second ─.*plan mode on/s);
    t.match(box.exchanges.at(-1).request.model, 'fable');
    t.equal((await box.session('shop')).mode, 'plan');
  });
}

await t.test('changes that leave no record outlast a crash, and a wake never bypasses more', async (t) => {
  const box = await claudeSandbox(t, { skipDangerousModePermissionPrompt: true });
  // Claude Code refuses to bypass permissions as root, unless it is told that it runs in a sandbox.
  box.env.IS_SANDBOX = '1';
  await box.claude('shop', '--dangerously-skip-permissions', '--model', 'sonnet');
  await box.turn('shop', 'one [echo]');
  await box.press('shop', '\x1bp');
  await box.shows('shop', 'Select model');
  await box.press('shop', '\x1b[B');
  await box.shows('shop', /❯ \d\. Haiku/);
  await box.press('shop', 's');
  await box.shows('shop', /Switch model\?|Model set to/);
  await until(async () => {
    if ((await box.ok('capture', 'shop')).includes('Switch model?')) await box.press('shop', '\r');
    return (await box.ok('capture', 'shop')).includes('bypass permissions on');
  });
  for (const mode of ['auto mode on', 'manual mode on']) {
    if ((await box.ok('capture', 'shop')).includes('manual mode on')) break;
    await box.press('shop', SHIFT_TAB);
    await box.shows('shop', new RegExp(`${mode}|manual mode on`));
  }
  const { pid } = await box.session('shop');
  process.kill(pid, 'SIGKILL');
  await until(async () => (await box.session('shop')).pid !== pid);
  await box.turn('shop', '[bash]', 'waiting');
  t.match(box.exchanges.at(-1).request.model, 'haiku');
  t.equal((await box.session('shop')).mode, 'default');
});

await t.test('the reaper spares a session with a scheduled task', async (t) => {
  const box = await claudeSandbox(t);
  await box.claude('timed');
  await box.turn('timed', '[call] CronCreate {"cron":"* * * * *","prompt":"Check","recurring":true}');
  await box.claude('plain');
  box.configure({ reaper: { maxRunning: 1 } });
  await (await box.connect()).call('server.reload', {});
  await box.reaches('plain', 'asleep');
  t.not((await box.session('timed')).pid, null, 'although it has been idle for longer');
});
