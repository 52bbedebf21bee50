import { loadPlugin } from '../../src/mux/tmux/plugin.ts';
import { Tmux } from '../../src/mux/tmux/tmux.ts';

export async function run(): Promise<void> {
  await loadPlugin(Tmux.fromEnvironment(process.env));
}
