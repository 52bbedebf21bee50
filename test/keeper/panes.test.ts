import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { processEntry } from '../../src/mux/base/process-table.ts';
import { Pty } from '../../src/mux/keeper/pty.ts';
import { Sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';

const box = new Sandbox();
t.teardown(() => box.close());
const captured = (name, pattern) =>
  until(async () => pattern.exec(await box.ok('capture', name)), `${pattern} in ${name}`);

t.test('a slow reader loses none of the last output', async (t) => {
  for (let round = 0; round < 10; round++) {
    let bytes = 0;
    await new Promise((exit) => {
      const output = (chunk) => {
        bytes += chunk.length;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      };
      new Pty(
        ['head', '-c', '100000', '/dev/zero'],
        { cols: 80, rows: 24, cwd: box.project, env: box.env },
        { output, exit },
      );
    });
    t.equal(bytes, 100_000);
  }
});

t.test('a program that floods and exits keeps its last line, and its pane stays', async (t) => {
  await box.script('flood', 'seq 1 200000; printf THE-END; exit 7');
  await until(async () => (await box.session('flood')).status === 'exited');
  t.match(await box.ok('capture', 'flood'), /199999\n200000\nTHE-END\n$/);
  t.match(await box.session('flood'), { pid: null, exitCode: 7, desired: 'warm' });
});

t.test("a pane has the caller's environment, and a terminal of its own", async (t) => {
  const env = { MINE: 'kept', TMUX: '/x,1,0', KITTY_WINDOW_ID: '1', TERM: 'xterm-kitty' };
  const script = 'echo "[$MINE $TERM $COLORTERM $TMUX$KITTY_WINDOW_ID]"; exec cat';
  await box.exec(['cockpit', 'new', 'env', '--detach', '--', 'sh', '-c', script], { env });
  t.equal((await captured('env', /\[.*\]/))[0], '[kept xterm-256color truecolor ]');
});

t.test('closing ends the whole tree, even a child in a session of its own that ignores gentle signals', async (t) => {
  await box.script('tree', `setsid sh -c 'trap "" HUP TERM; echo pid=$$; while :; do sleep 1; done' & wait`);
  const child = Number((await captured('tree', /pid=(\d+)/))[1]);
  await box.ok('close', 'tree');
  await until(() => !processEntry(child));
  t.pass('the child has gone');
});

t.test('a large input arrives whole, and one that is never read is bounded', async (t) => {
  const server = await box.connect();
  await box.script('sink', 'stty raw -echo; echo ready; head -c 1000000 >got; echo done; exec sleep 600');
  await captured('sink', /ready/);
  const { id: pane } = await box.session('sink');
  const input = '0123456789'.repeat(100_000);
  await server.call('panes.input', { pane, input });
  await captured('sink', /done/);
  t.ok(readFileSync(join(box.project, 'got'), 'utf8') === input);
  for (let count = 0; count < 40; count++) await server.call('panes.input', { pane, input });
  t.match(await box.ok('capture', 'env'), 'kept');
});
