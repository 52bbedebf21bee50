import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { answerCards } from './desk-and-phone.ts';

answerCards(t, {});

t.test('the question of trust is a card that typing does not answer, and its No ends the session', async (t) => {
  const box = await claudeSandbox(t);
  const cwd = join(box.root, 'unknown');
  mkdirSync(cwd);
  await box.ok('new', 'stranger', '--detach', '--disposable', '--cwd', cwd);
  const phone = box.open(['attach', 'stranger', '--chat'], { cols: 45, rows: 30 });
  await phone.sees('Go to the terminal');
  phone.type('\r2 things\r');
  await phone.sees(/Not sent: .*❯ 2 things/s);
  t.equal((await box.session('stranger')).status, 'waiting');
  await box.ok('answer', 'stranger', 'no');
  await box.reaches('stranger', 'exited');
});
