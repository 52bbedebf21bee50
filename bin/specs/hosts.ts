import { JSON_OUTPUT, SESSION } from './spec.ts';

const host = { describe: 'An SSH destination: an alias, HOST or USER@HOST', required: true } as const;
const path = { describe: 'Where cockpit is on that host, if it is not on the PATH' } as const;

export const syncSpec = {
  name: 'sync',
  describe: 'Exchange sessions and decisions with another host',
  positionals: { host },
  options: { path, json: JSON_OUTPUT },
  examples: [['cockpit sync desk', 'Give each side the entries that it lacks']],
} as const;

export const moveSpec = {
  name: 'move',
  destructive: true,
  describe: 'Move a session to another host, with its conversation and its work; it asks first',
  positionals: { name: SESSION, to: { describe: 'An SSH destination, or here', required: true } },
  options: {
    cwd: { describe: 'The repository there, or a new folder for it' },
    interrupt: { describe: 'Do not wait for its turn to end; it is told to go on', type: 'boolean' },
  },
  examples: [
    ['cockpit move api desk', 'Let the desk carry on'],
    ['cockpit move desk:api here', 'Bring it back'],
  ],
} as const;

export const hostAddSpec = {
  name: 'host add',
  describe: 'Keep a host connected, and show its sessions here',
  positionals: { host },
  options: { path },
  examples: [
    ['cockpit host add desk', 'Add a host from ~/.ssh/config'],
    ['cockpit host add me@build --path /opt/node/bin/cockpit', 'Add one where cockpit is not on the PATH'],
  ],
} as const;

export const hostRemoveSpec = {
  name: 'host rm',
  destructive: true,
  describe: 'Stop connecting to a host; its sessions run on',
  positionals: { host },
  examples: [['cockpit host rm desk', 'Take it off the list']],
} as const;

export const hostListSpec = {
  name: 'host ls',
  describe: 'List the added hosts',
  options: { json: JSON_OUTPUT },
  examples: [['cockpit host ls', 'See which are connected, and why the others are not']],
} as const;

export const stdioSpec = {
  name: 'stdio',
  describe: 'Serve this host on standard input and output: the far end of --host',
  examples: [['cockpit stdio', 'What ssh runs on the other host']],
} as const;
