import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { start } from '../ssh/people.ts';
import { claudeSandbox } from '../support/claude.ts';
import { sandbox } from '../support/sandbox.ts';

t.test('the sidebar lists sessions by repository with what each is doing, and takes a click', async (t) => {
  const box = await claudeSandbox(t);
  box.makeRepository();
  mkdirSync(join(box.home, 'notes'));
  await box.claude('api', '--allowedTools', 'Bash');
  await box.ok(
    'new',
    'log',
    '--detach',
    '--disposable',
    '--cwd',
    join(box.home, 'notes'),
    '--',
    'sh',
    '-c',
    'while read line; do stty size; done',
  );
  await box.claude('web');
  await box.ok('send', 'api', '[call] Bash {"command":"tail -f cart.js"}');
  await box.turn('web', '[bash]', 'waiting');

  const client = box.open(['attach', 'log']);
  await client.sees('log');
  client.command('b');
  const sidebar = (terminal) => terminal.text(0, 26);
  await client.until(() =>
    /shop\n 0 ● api\n +Bash tail -f cart.*\n 2 ◆ web\n.*\n\n notes\n 1 ○ log/.test(sidebar(client)),
  );
  client.type('\r');
  await client.sees('44 133');
  await client.click('◆ web');
  await client.sees('Create the build folder');
  client.command('d');
  await client.exited;

  const again = box.open(['attach', 'log'], { rows: 8 });
  await again.until(() => /● api Bash tail/.test(sidebar(again)), 'one line each, in a low window');
  again.resize(60, 20);
  await again.stopsSeeing('notes');
  again.command('b');
  await again.sees('Sessions');
  t.pass('with no room for it, the key opens the dashboard');
});

t.test('the status line drops its hints before it drops a session', async (t) => {
  const box = sandbox(t);
  const names = ['checkout', 'payments', 'invoices', 'shipping', 'accounts'];
  for (const name of names) await start(box, name);
  const client = box.open([], { cols: 160 });
  await client.sees('detach');
  client.resize(76, 20);
  await client.until(() => names.every((name) => client.statusLine().includes(name)) && !client.shows('detach'));
  t.notMatch(client.statusLine(), /help|[‹›]/);
});
