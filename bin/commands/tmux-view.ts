import { messageOf } from '../../src/mux/protocol/errors.ts';
import { idOf } from '../../src/mux/tmux/address.ts';
import { claudeOfPane } from '../../src/mux/tmux/plugin.ts';
import { Tmux } from '../../src/mux/tmux/tmux.ts';
import { attachObserved } from '../attach.ts';
import { withServer } from '../connect.ts';
import type { Args } from '../spec.ts';
import type { tmuxViewSpec } from '../specs/tmux.ts';

export async function run({ pane }: Args<typeof tmuxViewSpec>): Promise<void> {
  const tmux = Tmux.around(process.env);
  try {
    const { pid } = await claudeOfPane(tmux, pane);
    const session = idOf({ socket: tmux.socket, pane, pid });
    await attachObserved(await withServer({}, (server) => server.call('tmux.get', { session })));
  } catch (error) {
    // The pane goes with this process, and takes its standard error along.
    await tmux.say(`cockpit: ${messageOf(error)}`).catch(() => {});
    throw error;
  }
}
