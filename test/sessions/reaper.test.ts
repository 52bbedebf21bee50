import t from 'tap';
import { DEFAULT_CONFIG } from '../../src/mux/config/load.ts';
import { type ReaperCandidate, toReap } from '../../src/mux/sessions/reaper.ts';

const NOW = 1e9;
const agent = (id: string, minutes: number, more: Partial<ReaperCandidate> = {}): ReaperCandidate => ({
  id,
  status: 'idle',
  idleSince: NOW - minutes * 60_000,
  background: 0,
  onScreen: false,
  ...more,
});
const spared = [
  agent('working', 99, { status: 'working' }),
  agent('waiting', 99, { status: 'waiting' }),
  agent('starting', 99, { status: 'starting' }),
  agent('shown', 99, { onScreen: true }),
  agent('delegating', 99, { background: 1 }),
  agent('just woken', 0),
];
const running = [...spared, agent('recent', 5), agent('oldest', 60), agent('old', 30)];
const reaped = (idleMinutes: number, maxRunning: number) => [
  ...toReap(running, { idleMinutes, maxRunning }, NOW).keys(),
];

t.same(toReap(running, DEFAULT_CONFIG.reaper, NOW), new Map(), 'it is off by default');
t.same(reaped(30, 0), ['oldest', 'old'], 'after the idle time');
t.same(reaped(0, 8), ['oldest'], 'above the number, the longest idle first');
t.same(reaped(45, 7), ['oldest', 'old'], 'both rules together');
t.same(reaped(1, 1), ['oldest', 'old', 'recent'], 'it spares any that is busy or on screen');
