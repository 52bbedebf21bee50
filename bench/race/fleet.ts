import { join } from 'node:path';
import { signalProcess } from '../../src/mux/base/processes.ts';
import { text, tool } from '../../src/replay/api/blocks.ts';
import { ClaudeSandbox } from '../../test/support/claude.ts';
import { until } from '../../test/support/wait.ts';
import { cockpit, tmux } from './contenders.ts';
import { echoTimes } from './events.ts';

const AGENTS = Array.from({ length: 10 }, (_, at) => `agent-${at}`);
const SAID = 'Still looking at the cart. ';

/** Ten real Claude Codes, each of which streams a few seconds of text and reads a file, over and over. */
async function withFleet<T>(measure: (box: ClaudeSandbox) => Promise<T>): Promise<T> {
  const box = await ClaudeSandbox.start();
  box.api.scripts.set('busy', ({ step, cwd }) =>
    Array.from({ length: step + 1 }, () => [
      text(SAID.repeat(8), 200),
      tool('Read', { file_path: join(cwd, 'cart.js') }),
    ]),
  );
  return measure(box).finally(() => box.close());
}

/** Keys go to `cat`, with the first agent's chat beside it, and the others out of sight. */
export function cockpitEchoesInFleet(): Promise<number[]> {
  return withFleet(async (box) => {
    for (const name of AGENTS) await box.claude(name);
    for (const name of AGENTS) await box.ok('send', name, '[busy]');
    const [times = []] = await echoTimes([cockpit(box)], 'shown', async (probe) => {
      probe.type('\x02:split right chat agent-0\r');
      await probe.shows(SAID.trim());
      probe.type('\x02o');
    });
    return times;
  });
}

/** tmux has no chat, so the first agent's own terminal is beside `cat`. */
export function tmuxEchoesInFleet(): Promise<number[]> {
  return withFleet(async (box) => {
    const peer = await tmux(box);
    if (!peer) return [];
    for (const name of AGENTS) await peer.start(name, "exec claude '[busy]'");
    for (const name of AGENTS)
      await until(async () => (await peer.run('capture-pane', '-p', '-t', name)).includes(SAID));
    const pids = (await peer.run('list-panes', '-a', '-F', '#{pane_pid}')).split('\n').map(Number);
    const [times = []] = await echoTimes([peer], 'shown', async (probe) => {
      await peer.run('join-pane', '-d', '-h', '-s', 'agent-0', '-t', 'shown');
      await probe.shows(SAID.trim());
    });
    await until(() => pids.filter((pid) => signalProcess(pid, 'SIGKILL')).length === 0);
    return times;
  });
}
