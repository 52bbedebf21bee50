import { printableLine } from '../../transcript/text/printable.ts';
import type { ScreenDiff } from '../screen/diff.ts';
import type { PaneHistory } from '../screen/screen.ts';
import { type CellRun, DEFAULT_MODES, type Modes, type Row } from '../screen/screen.ts';

/** No emulator leaves one of these in a cell. */
const CONTROL = /\p{Cc}/gu;
const WORD = /^\w+$/;

/** A diff from another host, with nothing left in it that a terminal would act on. */
export function harmlessDiff(diff: ScreenDiff): ScreenDiff {
  return {
    ...diff,
    rows: diff.rows.map(([y, row]) => [y, harmlessRow(row)]),
    ...(diff.modes && { modes: harmlessModes(diff.modes) }),
    ...(diff.title && { title: printableLine(diff.title) }),
  };
}

export function harmlessHistory(history: PaneHistory): PaneHistory {
  return { ...history, rows: history.rows.map(harmlessRow) };
}

function harmlessRow(row: Row): Row {
  // Replaced rather than removed, so that each run keeps its width.
  const clean = (field: CellRun[number]): CellRun[number] =>
    typeof field === 'string' ? field.replace(CONTROL, '?') : field;
  return row.map((run) => run.map(clean) as unknown as CellRun);
}

function harmlessModes(modes: Modes): Modes {
  const known = Object.entries(DEFAULT_MODES).map(([name, usual]) => {
    const given = modes[name as keyof Modes];
    return [name, typeof given === typeof usual && WORD.test(String(given)) ? given : usual];
  });
  return Object.fromEntries(known) as Modes;
}
