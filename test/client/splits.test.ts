import t from 'tap';
import { sandbox } from '../support/sandbox.ts';

async function attached(t, options = {}) {
  const box = sandbox(t);
  await box.script('main', 'echo MAIN; exec cat');
  const client = box.open(['attach'], { cols: 121, rows: 31, ...options });
  await client.sees('MAIN');
  return { box, client };
}

const at = (client, text, x, y) =>
  client.until(() => client.find(text)?.x === x && client.find(text).y === y, `${text} at ${x},${y}`);
const SAY = (word) => `clear; echo ${word.slice(0, 1)}''${word.slice(1)}\r`;

t.test("splits hold shells in the session's folder, and tmux's keys arrange them", async (t) => {
  const { box, client } = await attached(t);
  client.type(`\x02%${SAY('RIGHT')}`);
  await at(client, 'RIGHT', 61, 1);
  client.type(`\x02"${SAY('LOWER')}pwd; stty size\r`);
  await at(client, 'LOWER', 61, 16);
  await client.sees(box.project);
  await client.sees('14 60');

  client.type('\x02\x1b[Dleftwards\r');
  await client.sees(/^leftwards/m);
  client.type('\x02\x1b[1;3C\x1b[1;5C');
  await at(client, 'RIGHT', 67, 1);
  client.command('}');
  await at(client, 'MAIN', 67, 1);
  client.command('z');
  await at(client, 'MAIN', 0, 0);
  t.match(client.statusLine(), / Z /);
  client.type('\x02z\x02\x1b2');
  await at(client, 'LOWER', 0, 21);

  client.type('\x02\x1b[Bexit\r');
  await client.stopsSeeing('LOWER');
  t.equal((await box.sessions()).length, 1, 'a shell is no session');
});

t.test('a layout comes back after detaching and after a server restart', async (t) => {
  const { box, client } = await attached(t);
  client.type(`\x02"${SAY('BELOW')}`);
  await at(client, 'BELOW', 0, 16);
  client.command('d');
  await client.exited;
  await box.ok('server', 'restart');
  const again = box.open(['attach'], { cols: 121, rows: 31 });
  await at(again, 'BELOW', 0, 16);
  again.type(SAY('FOCUSED'));
  await at(again, 'FOCUSED', 0, 16);
  t.ok(again.shows('MAIN'));
});

t.test('four sessions can be watched in a grid, and removing a view closes nothing', async (t) => {
  const { box, client } = await attached(t);
  for (const name of ['b', 'c', 'd']) await box.script(name, `echo AGENT-${name}; exec cat`);
  await client.until(() => /3 \S d/.test(client.statusLine()));
  client.command('g');
  await at(client, 'AGENT-d', 61, 16);
  client.type('\x02o\x02X');
  await client.stopsSeeing('AGENT-b');
  t.match(await box.session('b'), { desired: 'warm', pid: Number });
  client.command('v');
  await client.sees('Show in a split');
  client.type('b terminal\r');
  await client.sees('AGENT-b');
});

t.test('a split that does not fit is refused', async (t) => {
  const { client } = await attached(t, { cols: 80, rows: 6 });
  client.command('"');
  await client.sees('There is no room for another split');
  t.notMatch(client.text(), 'shell');
});

t.test('the mouse focuses, drags a border and chooses a session', async (t) => {
  const { box, client } = await attached(t);
  await box.script('elsewhere', 'echo OTHER; exec cat');
  client.type(`\x02%${SAY('RIGHT')}`);
  await at(client, 'RIGHT', 61, 1);
  await client.click('MAIN');
  client.type('clicked\r');
  await client.sees(/^clicked/m);
  client.mouse(0, 60, 10);
  client.mouse(32, 40, 10);
  client.mouse(0, 40, 10, 'release');
  await at(client, 'RIGHT', 41, 1);
  await client.click('elsewhere');
  await client.sees('OTHER');
  t.pass('all three');
});

t.test('a program that asks for the mouse and for focus gets them, in its own coordinates', async (t) => {
  const { box, client } = await attached(t);
  await box.script('mousy', String.raw`stty raw -echo; printf '\033[?1003h\033[?1006h\033[?1004hready'; exec cat -v`);
  client.type('\x02:split right terminal mousy\r');
  await client.sees('ready');
  await client.until(() => client.emulator.modes.mouseTrackingMode === 'any');
  client.mouse(0, 65, 3);
  client.mouse(0, 65, 3, 'release');
  client.type('\x1b[O\x1b[I');
  await client.sees('^[[<0;5;3M^[[<0;5;3m');
  client.command('o');
  await client.sees(/\^\[\[O *$/m);
  t.equal(client.emulator.modes.mouseTrackingMode, 'drag');
});
