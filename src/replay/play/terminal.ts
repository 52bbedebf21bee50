import { emitKeypressEvents, type Key } from 'node:readline';
import { toAnsi } from '../../transcript/render/output.ts';
import type { Line } from '../../transcript/text/line.ts';
import type { Player } from './player.ts';

/** The alternate screen, with no cursor and no wrapping; and back. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';
/** Steps that fall due within one frame are drawn together. */
const FRAME_MS = 16;
const ENDING_SIGNALS = ['SIGTERM', 'SIGHUP', 'SIGINT'] as const;

/** Runs the player on this process's terminal until the person quits, and restores the terminal however that happens. */
export function runOnTerminal(player: Player, color: boolean): Promise<void> {
  const { stdin, stdout } = process;
  const encode = (line: Line): string =>
    toAnsi(color ? line : line.map(({ text, style }) => ({ text, style: { ...style, fg: undefined, bg: undefined } })));
  let painted: string[] = [];
  let timer: NodeJS.Timeout | undefined;

  const paint = (): void => {
    player.size = { cols: stdout.columns || player.size.cols, rows: stdout.rows || player.size.rows };
    const rows = player.draw().map(encode);
    const changed = rows.map((row, y) => (row === painted[y] ? '' : `\x1b[${y + 1}H\x1b[2K${row}`));
    painted = rows;
    stdout.write(`\x1b[?2026h${changed.join('')}\x1b[?2026l`);
  };
  const schedule = (): void => {
    clearTimeout(timer);
    if (player.delay === undefined) return;
    const wait = Math.max(player.delay, FRAME_MS);
    timer = setTimeout(() => {
      for (let left = wait; player.delay !== undefined && player.delay <= left; player.advance()) left -= player.delay;
      paint();
      schedule();
    }, wait);
  };
  const repaint = (): void => {
    painted = [];
    paint();
  };
  const restore = (): void => {
    stdout.write(LEAVE);
    stdin.setRawMode(false);
  };

  return new Promise((resolve) => {
    const quit = (): void => {
      clearTimeout(timer);
      for (const signal of ENDING_SIGNALS) process.off(signal, quit);
      process.off('exit', restore);
      stdout.off('resize', repaint);
      stdin.off('keypress', press).off('end', quit).pause();
      restore();
      resolve();
    };
    const press = (_text: string | undefined, key: Key): void => {
      const { delay } = player;
      if (player.press(key)) {
        paint();
        if (player.delay !== delay) schedule();
      } else quit();
    };
    for (const signal of ENDING_SIGNALS) process.on(signal, quit);
    process.on('exit', restore);
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).on('keypress', press).on('end', quit);
    stdout.on('resize', repaint).write(ENTER);
    paint();
    schedule();
  });
}
