import { JSON_OUTPUT } from './spec.ts';

const PANE = { describe: 'A tmux pane id, such as %3; by default, this one' } as const;
const CLIENT = { describe: 'The tmux client to act for, which is shown any error' } as const;

export const tmuxLoadSpec = {
  name: 'tmux load',
  describe: "Bind the plugin's keys in this tmux",
  examples: [['cockpit tmux load', "As run-shell 'cockpit tmux load' in tmux.conf does"]],
} as const;

export const tmuxChatSpec = {
  name: 'tmux chat',
  describe: "Open or close the chat beside a tmux pane's Claude Code",
  positionals: { pane: PANE },
  options: { client: CLIENT },
  examples: [['cockpit tmux chat %3', 'As prefix C does in that pane']],
} as const;

export const tmuxViewSpec = {
  name: 'tmux view',
  describe: "Show the chat of a tmux pane's Claude Code in this terminal",
  positionals: { pane: { describe: 'A tmux pane id, such as %3', required: true } },
  examples: [['cockpit tmux view %3', 'Until that Claude Code ends']],
} as const;

export const tmuxPickSpec = {
  name: 'tmux pick',
  describe: 'Pick among the tmux panes that run Claude Code',
  options: { client: CLIENT, popup: { describe: 'In a popup, rather than in this terminal', type: 'boolean' } },
  examples: [['cockpit tmux pick --popup', 'As prefix A does']],
} as const;

export const tmuxStatusSpec = {
  name: 'tmux status',
  describe: 'Count the Claude Codes in tmux that have failed, wait, have finished and work',
  options: { json: JSON_OUTPUT },
  examples: [['cockpit tmux status', 'Print the segment for the status line']],
} as const;
