import { JSON_OUTPUT } from './spec.ts';

const host = { describe: 'An SSH destination: an alias, HOST or USER@HOST', required: true } as const;
const path = { describe: 'Where cockpit is on that host, if it is not on the PATH' } as const;

export const syncSpec = {
  name: 'sync',
  describe: 'Exchange sessions and decisions with another host',
  positionals: { host },
  options: { path, json: JSON_OUTPUT },
  examples: [['cockpit sync desk', 'Give each side the entries that it lacks']],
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
