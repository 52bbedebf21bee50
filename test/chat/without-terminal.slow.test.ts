import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ClaudeSandbox, claudeSandbox } from '../support/claude.ts';
import { network } from '../support/network.ts';
import { readCard } from '../support/reading.ts';
import { Repository } from '../support/repository.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';
import { deskAndPhone, write } from './desk-and-phone.ts';

const PHONE = { cols: 45, rows: 30 };
const SHIFT_TAB = '\x1b[Z';
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** By its number, whatever that is. */
async function choose(client, label: string) {
  const numbered = new RegExp(`(\\d) ${label}`);
  await client.sees(numbered);
  await readCard();
  client.type(`${numbered.exec(client.text())[1]}\r`);
}

await t.test("from an untrusted folder to a turn's end, on a phone", async (t) => {
  const box = await claudeSandbox(t);
  const files = { '.gitignore': 'secret-notes.md\n', 'docs/release-notes.md': 'Tuesday\n' };
  const { root } = Repository.create(box, files, join(box.home, 'unknown'));
  writeFileSync(join(root, 'secret-notes.md'), '');
  writeFileSync(join(box.home, 'my shot.png'), PIXEL);
  await box.ok('new', 'shop', '--detach', '--disposable', '--cwd', root, '--', 'claude');
  const phone = box.open(['attach', 'shop', '--chat'], PHONE);
  await phone.sees('Yes, I trust');
  t.match(await box.cockpit('answer', 'shop', 'allow'), { stderr: /nothing was sent.*Yes, I trust this folder/ });
  await choose(phone, 'Yes, I trust');
  await phone.sees(/○ idle.*manual/s);

  phone.type('See @notes');
  await phone.sees('@docs/release-notes.md');
  t.notMatch(phone.text(), 'secret');
  phone.type('\t');
  phone.paste(join(box.home, 'my\\ shot.png'));
  await phone.sees('See @docs/release-notes.md [Image #1]');
  phone.type(SHIFT_TAB);
  await phone.sees('accept edits');
  phone.type(' [call] Bash {"command":"npm init -y"}\r');
  await phone.sees(/Bash\(npm init.*settings\.local\.json.*switch to auto mode/s);
  t.equal(phone.text().split('ask again').length, 2, 'each choice is there once');
  await choose(phone, "Allow, and don't ask again");
  await phone.sees(/Bash has run.*\d\d:\d\d · .*○ idle/s);

  t.match(box.lastRequest, '"type":"image"');
  t.match(box.lastRequest, 'Tuesday');
  t.match(readFileSync(join(root, '.claude/settings.local.json'), 'utf8'), 'Bash(npm init');
  t.notMatch(readFileSync(join(box.configDir, 'settings.json'), 'utf8'), 'acceptEdits');
  await box.turn('shop', '[call] Bash {"command":"npm init -y"}');
  t.equal((await box.said('shop')).filter((text) => text === 'Bash has run.').length, 2, 'it did not ask again');
});

await t.test('the model changes for this session only', async (t) => {
  const { box, phone } = await deskAndPhone(t);
  await box.turn('shop', '[ping]');
  const saved = readFileSync(join(box.configDir, 'settings.json'), 'utf8');
  phone.type('\x1bp');
  await choose(phone, 'Sonnet');
  await phone.sees('Switch model?');
  t.match(await box.ok('ls'), 'Switch model?');
  await box.ok('answer', 'shop', 'yes');
  await phone.sees(/○ idle.*Sonnet/s);
  await box.turn('shop', '[ping]');
  t.match(box.exchanges.at(-1).request.model, 'sonnet');
  t.equal(readFileSync(join(box.configDir, 'settings.json'), 'utf8'), saved);
  t.match(await box.session('shop'), { model: /sonnet/, contextTokens: Number, contextPercent: Number });
});

await t.test('the action shows while it works, and a queued message is taken back', async (t) => {
  const { box, phone } = await deskAndPhone(t, {}, '--allowedTools', 'Bash');
  writeFileSync(join(box.project, 'wait'), 'until [ -e gate ]; do sleep 0.1; done');
  await write(phone, '[call] Bash {"command":"sh wait"}');
  await phone.sees(/Bash sh wait.* \ds/);
  await write(phone, 'on second thoughts');
  await phone.sees(/on second thoughts +queued/);
  phone.type('\x1b[A');
  await phone.sees(/❯ on second thoughts$/m);
  await phone.stopsSeeing('queued');
  writeFileSync(join(box.project, 'gate'), '');
  await box.reaches('shop', 'idle');
  t.notMatch(box.lastRequest, 'second thoughts');
  await box.turn('shop', '[ping]');
  t.equal((await box.said('shop')).at(-2), '[ping]', "Claude Code's own box was left empty");
});

await t.test("the project's commands complete, the editor writes the draft, and old prompts are found", async (t) => {
  const box = await claudeSandbox(t);
  mkdirSync(join(box.project, '.claude/commands'), { recursive: true });
  writeFileSync(join(box.project, '.claude/commands/ship.md'), '---\ndescription: Tag a release\n---\n[ping]');
  writeFileSync(join(box.bin, 'vi'), '#!/bin/sh\necho editing; read word; echo " $word" >> "$1"', { mode: 0o755 });
  writeFileSync(join(box.bin, 'xclip'), `#!/bin/sh\necho ${PIXEL.toString('base64')} | base64 -d`, { mode: 0o755 });
  await box.claude('shop');
  const phone = box.open(['attach', 'shop', '--chat'], { ...PHONE, env: { DISPLAY: ':99' } });
  await phone.sees('Message Claude');
  phone.type('/shi');
  await phone.sees(/\/ship +Tag a release/);
  phone.type('\t\r');
  await phone.sees('PONG-1');

  phone.type('[echo] one\x07');
  await phone.sees('editing');
  phone.type('two\r');
  await phone.sees('❯ [echo] one two');
  phone.type('\r');
  await phone.sees('You said: one two');
  phone.type('\x12');
  await phone.sees('Earlier prompts');
  phone.type('two\r');
  await phone.sees(/── shop.*❯ \[echo\] one two/s);
  phone.type('\x16');
  await phone.sees('[Image #1]');
  phone.type('\r');
  t.ok(await until(() => box.lastRequest.includes('"type":"image"')));
});

await t.test("the user's status line looks the same, and tells the cost", async (t) => {
  const command = `printf 'mine: '; grep -o '"display_name":"[^"]*"'`;
  const box = await claudeSandbox(t, { statusLine: { type: 'command', command } });
  const bare = box.terminal([join(box.bin, 'claude')]);
  await bare.sees('mine: "');
  await box.claude('shop');
  await box.shows('shop', /mine: ".*/.exec(bare.text())[0].trimEnd());
  await box.turn('shop', '[ping]');
  t.ok(await until(async () => (await box.session('shop')).costUsd > 0));
});

await t.test('on another host, its files complete and an image is carried over', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [laptop, desk] = [await net.host('laptop'), await net.join('desk', await ClaudeSandbox.start())];
  await laptop.ok('host', 'add', 'desk');
  await desk.claude('shop');
  const shot = join(laptop.home, 'shot.png');
  writeFileSync(shot, PIXEL);
  await until(async () => (await laptop.sessions()).length > 0);
  const phone = laptop.open(['attach', 'shop', '--chat'], PHONE);
  await phone.sees('Message Claude');
  phone.type('[ping] @car');
  await phone.sees('@cart.js');
  phone.type('\t');
  phone.paste(shot);
  await phone.sees('[Image #1]');
  phone.type('\r');
  await phone.sees('PONG-1');
  t.match(desk.lastRequest, '"type":"image"');
  t.notMatch(desk.lastRequest, laptop.home);
});

await t.test('a menu of boxes, and one that only names keys, are cards too', async (t) => {
  const box = await claudeSandbox(t);
  const server = { command: 'true' };
  writeFileSync(join(box.project, '.mcp.json'), JSON.stringify({ mcpServers: { stock: server, prices: server } }));
  await box.ok('new', 'shop', '--detach', '--disposable', '--', 'claude', '--permission-mode', 'auto');
  const phone = box.open(['attach', 'shop', '--chat'], PHONE);
  await phone.sees(/\d Enable selected/);
  const isTicked = () => /\[[^ ]\] stock/.test(phone.text());
  const was = isTicked();
  await choose(phone, '\\[.\\] stock');
  await phone.until(() => phone.shows('] stock') && isTicked() !== was);
  await choose(phone, 'Enable selected');
  await box.reaches('shop', 'idle');
  const { enabledMcpjsonServers = [] } = JSON.parse(
    readFileSync(join(box.project, '.claude/settings.local.json'), 'utf8'),
  );
  t.equal(enabledMcpjsonServers.includes('stock'), !was);

  await write(phone, '[call] Bash {"command":"sh run"}');
  await choose(phone, 'Leave for accept edits');
  await phone.sees(/○ idle.*accept edits/s);
});

await t.test('a teammate nests under its call, and its message is no prompt', async (t) => {
  const box = await claudeSandbox(t, { env: { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' } });
  await box.claude('shop');
  await box.ok('send', 'shop', '[team]');
  const call = await until(async () =>
    (await box.chat('shop')).find(({ name, items }) => name === 'Agent' && items?.length > 1),
  );
  t.ok(call.items.some(({ kind }) => kind === 'tool'));
  await until(() => box.lastRequest.includes('teammate-message'));
  await box.reaches('shop', 'idle');
  t.same(
    (await box.chat('shop')).filter(({ kind }) => kind === 'user').map(({ text }) => text),
    ['[team]'],
  );
});

await t.test("what came while nobody looked is marked, and a turn's end opens its changes", async (t) => {
  const box = await claudeSandbox(t);
  Repository.create(box);
  await box.claude('shop', '--permission-mode', 'acceptEdits');
  await box.turn('shop', '[ping]');
  const desk = box.open(['attach', 'shop']);
  await desk.sees(/PONG-1.*\d\d:\d\d · \ds/s);
  const mark = join(box.paths.state, 'agents', (await box.session('shop')).id, 'read.json');
  const [prompt] = await box.chat('shop');
  await until(() => existsSync(mark) && !readFileSync(mark, 'utf8').includes(prompt.id));

  await desk.kill();
  await box.turn('shop', '[edit]');
  const phone = box.open(['attach', 'shop', '--chat'], PHONE);
  await phone.sees(/╌ new ╌+\s+❯ \[edit\]/);
  await phone.click('2 files +3');
  await phone.sees(/M cart.js.*A tax.js/s);
  t.notMatch(phone.text(), 'Message Claude');
});
