import { loadPlugin } from '../../src/mux/tmux/plugin.ts';
import { Tmux } from '../../src/mux/tmux/tmux.ts';
import { observedIn } from '../io/tmux-claudes.ts';

export async function run(): Promise<void> {
  const tmux = Tmux.fromEnvironment(process.env);
  await loadPlugin(tmux);
  await observedIn(tmux);
}
