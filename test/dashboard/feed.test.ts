import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { events, logOf } from '../runs/logs.ts';
import { Worker } from '../runs/worker.ts';
import { sandbox } from '../support/sandbox.ts';

t.test('the dashboard says why it has no runs, and shows them once the store opens', async (t) => {
  const box = sandbox(t);
  const store = join(box.paths.state, 'runs/level');
  mkdirSync(store, { recursive: true });
  writeFileSync(join(store, '000003.log'), 'rubbish');
  await box.script('job', 'echo ready; exec cat');
  const client = box.open(['attach', 'job']);
  await client.sees('ready');
  client.command('s');
  await client.sees(/the run store at .* is damaged/);

  rmSync(store, { recursive: true });
  const log = events();
  await new Worker(box).import(logOf([log.init(), log.say('Finished.'), log.result()]));
  await client.sees('file-1');
  t.notOk(client.shows('is damaged'));
});
