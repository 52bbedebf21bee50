import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import t from 'tap';
import { feedEvents, Keeper } from '../../src/mux/keeper/keeper.ts';
import { FairShare } from '../../src/mux/keeper/output-throttle.ts';
import { Peer, WindowedWriter } from '../../src/mux/protocol/peer.ts';
import { applyDiff } from '../../src/mux/screen/diff.ts';
import { EMPTY_SCREEN, screenText } from '../../src/mux/screen/screen.ts';
import { bytesOf, KNOWN_KINDS } from '../screen/costly-output.ts';
import { Sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';

const box = new Sandbox();
t.teardown(() => box.close());

/** A keeper in this process, where faults can be put into its emulators. */
function localKeeper(t) {
  const logged = [];
  const keeper = new Keeper({ log: (message, error) => logged.push(`${message}: ${error.message}`) });
  const [requests, answers] = [new PassThrough(), new PassThrough()];
  keeper.accept(Duplex.from({ readable: requests, writable: answers }));
  const peer = new Peer(answers, requests);
  const start = async (pane, script) => {
    const request = { pane, command: ['sh', '-c', script], cwd: box.project, env: box.env, scrollback: 100 };
    await peer.call('spawn', request);
    t.teardown(() => peer.call('remove', { pane }));
    const watched = {
      screen: EMPTY_SCREEN,
      type: (input) => peer.call('write', { pane, input }),
      shows: (text) => until(() => screenText(watched.screen).includes(text), `${text} in ${pane}`),
      emulator: () => keeper.panes.get(pane).screen.emulator,
    };
    peer.subscribe('watch', { pane }, (diff) => {
      watched.screen = applyDiff(watched.screen, diff);
    });
    return watched;
  };
  return { keeper, peer, logged, start };
}

function fail() {
  throw new Error('broken');
}

t.test('beside costly panes, another echoes, and they can be closed', async (t) => {
  const kinds = ['a letter with 100,000 marks, repeated', 'scrolling and inserting 999 lines', 'resets'];
  for (const [index, kind] of kinds.entries()) {
    writeFileSync(join(box.project, `costly${index}`), bytesOf(KNOWN_KINDS[kind], 1_000_000));
    await box.script(`costly${index}`, `while cat costly${index}; do :; done`);
  }
  const { keeperPid } = await box.status();
  await box.script('quiet', 'exec cat');
  await box.ok('send', 'quiet', 'still here');
  await until(async () => (await box.ok('capture', 'quiet')).includes('still here'));
  for (const index of kinds.keys()) await box.ok('close', `costly${index}`);
  t.equal((await box.status()).keeperPid, keeperPid);
});

t.test('a key is echoed in the middle of one read of costly output', async (t) => {
  const { start } = localKeeper(t);
  const quiet = await start('quiet', 'exec cat');
  const costly = await start('costly', 'exec cat');
  // More than could be parsed while this test runs.
  costly.emulator().enqueue('\x1b[999S\x1b[999L'.repeat(5_000_000));
  await costly.type('x');
  await until(() => costly.emulator().parser.backlog.length > 1);
  await quiet.type('hello');
  await quiet.shows('hello');
  t.ok(costly.emulator().hasBacklog);
});

t.test("a program's exit is told after the last of its costly output", async (t) => {
  const { peer, start } = localKeeper(t);
  let hasExited = false;
  peer.subscribe('events', {}, (event) => {
    hasExited ||= Boolean(event.state?.exit);
  });
  writeFileSync(join(box.project, 'last'), `${'\x1bc'.repeat(3000)}THE-END`);
  await start('last', 'cat last');
  await until(() => hasExited);
  t.equal(screenText(applyDiff(EMPTY_SCREEN, await peer.call('read', { pane: 'last' }))), 'THE-END');
});

t.test('answers that a program does not read are bounded, and leave room for its input', async (t) => {
  const { keeper, start } = localKeeper(t);
  writeFileSync(join(box.project, 'queries'), '\x1b[c'.repeat(200_000));
  const asker = await start('asker', 'stty raw -echo; cat queries; echo asked; exec sleep 600');
  await asker.shows('asked');
  const { pending, pendingBytes } = keeper.panes.get('asker').pty;
  t.same([pending.length, pendingBytes], [1, 0]);
  t.ok(pending[0].bytes.length < 300_000);
});

t.test('busy panes get equal shares, and one alone never rests', async (t) => {
  const share = new FairShare();
  const [a, b, c] = [{}, {}, {}];
  t.same([share.delayAfter(a, 2, 0), share.delayAfter(a, 2, 2)], [0, 0]);
  t.same([share.delayAfter(b, 2, 4), share.delayAfter(c, 10, 14), share.delayAfter(a, 2, 16)], [2, 20, 4]);
  t.equal(share.delayAfter(a, 2, 1000), 0, 'once the others are quiet');
});

t.test('for a reader that is behind, only the latest of a kind waits, and in order', async (t) => {
  const sent = [];
  const outlet = new WindowedWriter((event) => sent.push(event) && 1_000_000);
  let announce;
  void feedEvents((listener) => {
    announce = listener;
    return () => {};
  }, outlet);
  for (let count = 1; count <= 100; count++) announce(`copy ${count}`, 'clipboard');
  announce('exit');
  announce('ring', 'ring');
  t.same(sent, ['copy 1', 'copy 100', 'exit']);
  outlet.acknowledge(3_000_000);
  await until(() => sent.at(-1) === 'ring');
});

t.test('a fault in parsing is logged, a few times, and the pane keeps its screen and goes on', async (t) => {
  const { logged, start } = localKeeper(t);
  const pane = await start('a', `echo before; while read line; do printf '\\033[y'; read line; echo "got $line"; done`);
  await pane.shows('before');
  let faults = 0;
  pane.emulator().terminal.parser.registerCsiHandler({ final: 'y' }, () => ++faults && fail());
  for (let round = 1; round <= 12; round++) {
    await pane.type('\r');
    await until(() => faults === round);
    await pane.type(`${round}\r`);
    await pane.shows(`got ${round}`);
  }
  t.match(screenText(pane.screen), /^before/);
  t.equal(logged[0], 'uncaught in pane a, while parsing its output: broken');
  t.equal(logged.length, 10);
});

for (const [doing, breakIt] of Object.entries({
  'reading its screen': (pane) => {
    pane.emulator().screen = fail;
    return pane.type('x');
  },
  'sending its screen': (pane) => {
    pane.emulator().screen = () => ({ rows: { findIndex: fail } });
    return pane.type('x');
  },
  'reading its scrollback': (pane, peer) => {
    pane.emulator().history = fail;
    return peer.call('history', { pane: 'a' });
  },
  resizing: (pane, peer) => {
    pane.emulator().resize = fail;
    return peer.call('resize', { pane: 'a', size: { cols: 100, rows: 30 } });
  },
})) {
  t.test(`after a fault in ${doing}, the pane says so, keeps its modes and is redrawn`, async (t) => {
    const { peer, logged, start } = localKeeper(t);
    const other = await start('b', 'echo untouched; exec cat');
    const setModes = `printf '\\033[?2004h\\033[>1u'`;
    const pane = await start('a', `trap 'echo redrawn' WINCH; ${setModes}; echo ready; while :; do sleep 0.05; done`);
    await pane.shows('ready');
    await breakIt(pane, peer);
    await pane.shows('cockpit lost this screen to a fault');
    await pane.shows('redrawn');
    t.match(pane.screen.modes, { bracketedPaste: true, kittyFlags: 1 });
    t.equal(logged[0], `uncaught in pane a, while ${doing}: broken`);
    await other.type('hello');
    await other.shows('untouched\nhello');
  });
}
