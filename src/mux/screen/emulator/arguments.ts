import type { Terminal } from '@xterm/headless';
import { MAX_SIDE } from '../screen.ts';
import { coreOf } from './internals.ts';

const ERASE_ABOVE = 1;
const ERASE_ALL = 2;

/** xterm repeats, scrolls, inserts and deletes lines, and tabs once for every count, however large. */
export function limitCounts(terminal: Terminal): void {
  const limit = (finals: string, most: () => number): void => {
    for (const final of finals) {
      coreOf(terminal)._inputHandler.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0] ?? 0, most());
        return false;
      });
    }
  };
  limit('b', () => MAX_SIDE);
  limit('STLM', () => terminal.rows);
  limit('IZ', () => terminal.cols);
}

/** Erasing up to the screen's last cell makes xterm throw, as it looks for the line below. Erasing all does the same job. */
export function fixEraseAbove(terminal: Terminal): void {
  const core = coreOf(terminal);
  for (const id of [{ final: 'J' }, { prefix: '?', final: 'J' }]) {
    core._inputHandler.registerCsiHandler(id, ({ params }) => {
      const { x, y } = core.buffer;
      if (params[0] === ERASE_ABOVE && x >= terminal.cols - 1 && y >= terminal.rows - 1) params[0] = ERASE_ALL;
      return false;
    });
  }
}
