import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { dial } from '../../src/mux/base/dial.ts';
import { processEntry } from '../../src/mux/base/process-table.ts';
import { bracketedPaste } from '../../src/mux/claude/terminal/text.ts';
import type { KeeperApi } from '../../src/mux/protocol/api/keeper.ts';
import { Peer } from '../../src/mux/protocol/peer.ts';
import { bash, text } from '../../src/replay/api/blocks.ts';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';
import { pressUntil } from './watch.ts';

const box = await claudeSandbox(t);

/** Resolves to the keeper, through which keys still reach a pane. */
async function killServer() {
  const server = await box.connect();
  process.kill((await box.status()).pid, 'SIGKILL');
  await server.closed;
  const socket = await dial(box.paths, 'keeper');
  const keeper = new Peer<KeeperApi>(socket, socket);
  box.onClose(() => keeper.close());
  return keeper;
}

await t.test("the terminal's dialog works as usual, and the next server offers only the one still open", async (t) => {
  box.api.scripts.set('two', () => [[bash('touch one', 'One')], [bash('touch two', 'Two')], [text('Both.')]]);
  await box.claude('shop');
  const { id: pane } = await box.session('shop');
  const hooks = () => readdirSync(join(box.paths.state, 'agents', pane)).filter((name) => name.endsWith('.request'));
  const keeper = await killServer();
  await keeper.call('write', { pane, input: `${bracketedPaste('[two]')}\r` });
  await until(() => hooks().length === 1);
  await until(async () => JSON.stringify(await keeper.call('read', { pane })).includes('proceed'));
  await pressUntil(
    () => keeper.call('write', { pane, input: '1' }),
    () => existsSync(join(box.project, 'one')),
  );
  await until(() => hooks().length === 2);

  await box.reaches('shop', 'waiting');
  await until(async () => (await box.session('shop')).note === 'allow Bash: touch two');
  await box.ok('answer', 'shop', 'allow');
  await box.reaches('shop', 'idle');
  t.equal((await box.said('shop')).at(-1), 'Both.');
  await until(() => hooks().length === 0, 'the first hook to be let go');
});

await t.test('behind a wrapper, a /clear while the server is away is followed, even after an exit', async (t) => {
  const wrapper = join(box.root, 'wrapped', 'claude');
  mkdirSync(join(wrapper, '..'));
  writeFileSync(wrapper, `#!/bin/sh\n'${box.bin}/claude' "$@"\nexit $?`, { mode: 0o755 });
  await box.ok('new', 'away', '--detach', '--disposable', '--', wrapper);
  await box.turn('away', 'before [echo]');
  t.same(await box.said('away'), ['before [echo]', 'You said: before']);
  const { id, pid, transcript } = await box.session('away');

  const keeper = await killServer();
  await keeper.call('write', { pane: id, input: `${bracketedPaste('/clear')}\r` });
  const hook = join(box.paths.state, 'agents', id, 'session-start.json');
  await until(() => JSON.parse(readFileSync(hook, 'utf8')).source === 'clear');
  await keeper.call('write', { pane: id, input: `${bracketedPaste('/exit')}\r` });
  await until(() => !processEntry(pid));

  t.not((await box.session('away')).transcript, transcript);
  t.same(await box.said('away'), []);
  await box.turn('away', 'after [echo]');
  t.same(await box.said('away'), ['after [echo]', 'You said: after']);
});
