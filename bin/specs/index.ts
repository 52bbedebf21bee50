import type { Command } from '../spec.ts';
import { agentsCommands } from './agents.ts';
import { coreCommands, upkeepCommands } from './core.ts';
import { hostsCommands } from './hosts.ts';
import { replayCommands } from './replay.ts';
import { runsCommands } from './runs.ts';
import { sessionsCommands } from './sessions.ts';
import { tmuxCommands } from './tmux.ts';

/** Every command, in the order of the help. */
export const commands: readonly Command[] = [
  ...coreCommands,
  ...sessionsCommands,
  ...agentsCommands,
  ...runsCommands,
  ...replayCommands,
  ...hostsCommands,
  ...tmuxCommands,
  ...upkeepCommands,
];
