import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { answerCards } from './desk-and-phone.ts';

answerCards(t, {});

t.test('the question of trust is left to the terminal, one key away', async (t) => {
  const box = await claudeSandbox(t);
  const cwd = join(box.root, 'unknown');
  mkdirSync(cwd);
  await box.ok('new', 'stranger', '--detach', '--disposable', '--cwd', cwd);
  const phone = box.open(['attach', 'stranger', '--chat'], { cols: 45, rows: 30 });
  await phone.sees('Needs you in the terminal');
  phone.type('\r');
  await phone.sees(/trust/i);
  t.equal((await box.session('stranger')).status, 'waiting', 'the key went no further');
});
