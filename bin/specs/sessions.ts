import { HOST, JSON_OUTPUT, SESSION } from './spec.ts';

export const newSpec = {
  name: 'new',
  describe: 'Start a session: Claude Code, or the command after --',
  positionals: { name: { describe: "By default, its folder's or its program's" } },
  options: {
    cwd: { describe: 'The folder to start in' },
    detach: { describe: 'Print its name, and do not attach', type: 'boolean' },
    disposable: { describe: 'For tests: scripts may close it', type: 'boolean' },
    worktree: { describe: 'Start Claude Code in a git worktree of its own', type: 'boolean' },
    json: { ...JSON_OUTPUT, describe: 'Print it as JSON, and do not attach' },
    host: HOST,
  },
  rest: 'COMMAND',
  examples: [
    ['cockpit new api --cwd ~/shop', 'Start Claude Code in a folder, and attach'],
    ['cockpit new fix --worktree -- claude --model opus', 'In its own worktree, with flags'],
    ['cockpit new web --detach -- npm run dev', 'A plain pane, in the background'],
  ],
} as const;

export const lsSpec = {
  name: 'ls',
  describe: 'List sessions',
  options: { all: { describe: 'Include closed ones', type: 'boolean' }, json: JSON_OUTPUT, host: HOST },
  examples: [['cockpit ls --all', 'Every session, with what is desired and what runs']],
} as const;

export const renameSpec = {
  name: 'rename',
  describe: 'Give a session another name',
  positionals: { name: SESSION, to: { describe: 'The new name', required: true } },
  options: { host: HOST },
  examples: [['cockpit rename api checkout', 'Its id and its process stay']],
} as const;

const deciding = { positionals: { names: { ...SESSION, many: true } }, options: { host: HOST } } as const;

export const closeSpec = {
  name: 'close',
  destructive: true,
  describe: 'End sessions and put them away; asks a person first',
  ...deciding,
  examples: [['cockpit close api web', 'Their chats stay readable']],
} as const;

export const doneSpec = {
  name: 'done',
  destructive: true,
  describe: 'Close sessions because their task is done',
  ...deciding,
  examples: [['cockpit done api', 'As close, and why says that it was done']],
} as const;

export const parkSpec = {
  name: 'park',
  destructive: true,
  describe: "End sessions' processes, and keep them listed",
  ...deciding,
  examples: [['cockpit park api', 'Free its memory until you type to it again']],
} as const;

export const reopenSpec = {
  name: 'reopen',
  describe: 'Start parked, closed or exited sessions again',
  positionals: { names: { ...SESSION, required: false, many: true } },
  options: { since: { describe: 'All that were closed within this time, such as 30m, 2h or 1d' }, host: HOST },
  examples: [
    ['cockpit reopen api', 'Go on in its conversation'],
    ['cockpit reopen --since 30m', 'Undo the closes of the last half hour'],
  ],
} as const;

export const whySpec = {
  name: 'why',
  describe: 'Tell who decided what about a session, and why it runs or does not',
  positionals: { name: SESSION },
  options: { json: JSON_OUTPUT, host: HOST },
  examples: [['cockpit why api', 'Its decisions, and the requests that were refused']],
} as const;
