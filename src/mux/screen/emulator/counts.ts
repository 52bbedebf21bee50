import type { Terminal } from '@xterm/headless';
import { MAX_SIDE } from '../screen.ts';
import { coreOf } from './internals.ts';

/** Repeat, scroll, insert and delete lines, and tab: xterm does each once for every count, however large. */
const COUNTED = 'bSTLMIZ';

/** Keeps one short sequence from holding the keeper, and so every pane, for minutes. */
export function limitCounts(terminal: Terminal): void {
  for (const final of COUNTED) {
    coreOf(terminal)._inputHandler.registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, MAX_SIDE);
      return false;
    });
  }
}
