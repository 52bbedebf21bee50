import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { screenText } from '../../src/mux/screen/screen.ts';
import { TmuxTerminal } from '../../src/mux/tmux/terminal.ts';
import { sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';
import { NEEDS_TMUX, privateTmux } from './private-tmux.ts';

const controlClients = async (run) =>
  (await run('list-clients', '-F', '#{?client_control_mode,#{client_name},}')).trim();

async function observing(t, prepare = async (_server) => {}) {
  const box = sandbox(t);
  const server = await privateTmux(box, ['cat'], { cols: 100, rows: 30 });
  await prepare(server);
  const terminal = new TmuxTerminal(server.tmux, '%0');
  terminal.listen();
  box.onClose(() => terminal.close());
  let heard = '';
  terminal.onRing(async () => {
    heard = await terminal.read().then(screenText, () => '');
  });
  const echoes = async (word) => {
    await terminal.send(`${word}\r`);
    await until(() => heard.includes(word), `a ring for ${word}`);
  };
  await echoes('hello');
  return { box, terminal, echoes, ...server };
}

t.test("observing leaves the user's tmux as it was", NEEDS_TMUX, async (t) => {
  const STATE = '#{pane_id} #{pane_width}x#{pane_height} #{pane_active} #{window_active} #{pane_pipe}';
  const state = async (run) => [
    await run('list-panes', '-a', '-F', STATE),
    await run('list-buffers'),
    await run('show-environment'),
  ];
  let [before, piped] = [[], ''];
  const { run, terminal, echoes } = await observing(t, async ({ run, tmux }) => {
    piped = join(tmux.socket, '../piped');
    await run('pipe-pane', '-t', '%0', `cat > ${piped}`);
    await run('set-buffer', 'mine');
    await run('set-environment', 'SSH_AUTH_SOCK', 'kept');
    await run('split-window', 'cat');
    await run('new-window', 'cat');
    before = await state(run);
  });
  await echoes('piped');
  t.same(await state(run), before);
  t.ok(await until(() => readFileSync(piped, 'utf8').includes('piped')));
  terminal.close();
  t.ok(await until(async () => !(await controlClients(run))));
});

t.test('input reaches that pane alone, in copy mode and with panes synchronised', NEEDS_TMUX, async (t) => {
  const { run, echoes, capture, format, terminal } = await observing(t);
  await run('split-window', 'cat');
  await run('set-option', '-w', 'synchronize-panes', 'on');
  await run('copy-mode', '-t', '%0');
  await echoes('quiet');
  t.equal(await capture('%1'), '');
  t.equal(await format('%0', '#{pane_mode}'), 'copy-mode');
  await run('select-pane', '-d', '-t', '%0');
  await t.rejects(terminal.send('lost'), /takes no input/);
  t.equal(await run('list-buffers'), '');
});

t.test('the doorbell outlasts a detach, and follows the pane to another session', NEEDS_TMUX, async (t) => {
  const { run, echoes } = await observing(t);
  await run('detach-client', '-t', await controlClients(run));
  await echoes('detached');
  await run('new-window', 'cat');
  await run('new-session', '-d', '-s', 'other', 'cat');
  await run('move-window', '-s', '%0', '-t', 'other:5');
  await until(async () => (await run('list-clients', '-F', '#{session_name}')) === 'other');
  await echoes('moved');
  await run('new-session', '-d', '-s', 'third', 'cat');
  await run('join-pane', '-s', '%0', '-t', 'third:');
  await until(async () => (await run('list-clients', '-F', '#{session_name}')) === 'third');
  await echoes('joined');
  t.pass('it rang in each');
});

t.test("a neighbour's flood runs to its end", NEEDS_TMUX, async (t) => {
  const { run, echoes, sees } = await observing(t);
  await run('split-window', 'seq 300000; echo flooded; cat');
  await echoes('meanwhile');
  await t.resolves(sees('%1', 'flooded'));
});
