import type { Terminal } from '@xterm/headless';
import { MAX_SIDE } from '../screen.ts';
import { Content, type Core, coreOf, WORDS_PER_CELL } from './internals.ts';

const MAX_REPEATED_LENGTH = 4000;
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
  limit('b', () => Math.min(MAX_SIDE, Math.floor(MAX_REPEATED_LENGTH / lastGraphemeLength(coreOf(terminal)))));
  limit('STLM', () => terminal.rows);
  limit('IZ', () => terminal.cols);
}

function lastGraphemeLength({ buffer: { lines, ybase, x, y } }: Core): number {
  const { _data: data, _combined: graphemes } = lines.get(ybase + y);
  const contentAt = (cell: number): number => data[cell * WORDS_PER_CELL] ?? 0;
  const cell = contentAt(x - 1) >>> Content.widthShift === 0 ? x - 2 : x - 1;
  return (contentAt(cell) & Content.combined && graphemes[cell]?.length) || 1;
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
