import t from 'tap';
import { sandbox } from '../support/sandbox.ts';
import { events } from './logs.ts';
import { Worker } from './worker.ts';

t.test('a run opens from the dashboard, and its pane follows it across a restart', async (t) => {
  const worker = new Worker(sandbox(t)).withScriptedClaude();
  const { box } = worker;
  const log = events();
  const [wait, go] = worker.gate();
  await box.script('shell', 'sleep 600');
  await worker.detach(
    '# Tidy \x1b[31mthe cart',
    worker.printing(log.say('Looking.'), log.call(['a'])),
    wait,
    worker.printing(log.answer(['a']), log.result()),
  );
  const terminal = box.open(['attach', 'shell'], { cols: 110, rows: 24 });
  await terminal.sees('shell');
  terminal.command('s');
  await terminal.sees('Tidy the cart');
  terminal.type('k\r');
  await terminal.stopsSeeing('Sessions');
  await terminal.sees(/❯ # Tidy the cart.*● running.*Looking\..*▸ Bash echo a ◌/s);

  await box.ok('server', 'restart');
  go();
  await terminal.sees(/✓ succeeded.*\$0\.25 · 2 turns.*▸ Bash echo a ✓.*✓ done · end_turn/s);
  t.equal(terminal.text().match(/Looking\./g)?.length, 1);
  await terminal.click('▸ Bash');
  await terminal.sees('output of a');

  terminal.resize(40, 16);
  await terminal.until(() => /^ ✓ succeeded +\S+ · \$0\.25/m.test(terminal.text()) && terminal.shows('✓ done'));
  terminal.type('q');
  await terminal.stopsSeeing('succeeded');
});
