import type { Config } from './schema.ts';

export const DEFAULT_CONFIG: Config = {
  prefix: 'C-b',
  bindings: {},
  theme: 'auto',
  mouse: true,
  copyKeys: 'auto',
  scrollback: 2000,
  chat: { side: 'right', width: 42 },
  notifications: { via: ['bell', 'osc9'], command: [] },
  keepTranscripts: true,
  reaper: { idleMinutes: 0, maxRunning: 0 },
  agents: { answer: 'any' },
  runs: { concurrency: 4 },
};
