import { pathsFor } from '../../src/mux/base/paths.ts';
import { loadConfig } from '../../src/mux/config/load.ts';
import { toggleChat, withTmux } from '../../src/mux/tmux/plugin.ts';
import type { Args } from '../specs/spec.ts';
import type { tmuxChatSpec } from '../specs/tmux.ts';

export function run({ pane = process.env.TMUX_PANE, client }: Args<typeof tmuxChatSpec>): Promise<void> {
  return withTmux(client, async (tmux) => toggleChat(tmux, pane, (await loadConfig(pathsFor().configFile)).chat));
}
