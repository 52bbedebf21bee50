import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { PassThrough, Writable } from 'node:stream';
import type Blessed from 'blessed';
import type { Size } from '../../screen/screen.ts';

type Cell = [attributes: number, character: string];

/** A blessed screen that no terminal is behind. */
export interface HiddenScreen {
  add(options: Blessed.Widgets.BoxOptions): Blessed.Widgets.BoxElement;
  /** Renders the boxes, and gives the characters of each row. */
  render(): string[];
}

/** The events on which blessed would end the process, or write to its output. */
const PROCESS_EVENTS = ['uncaughtException', 'SIGTERM', 'SIGINT', 'SIGQUIT', 'exit'];

let loaded: { blessed: typeof Blessed; screen: Blessed.Widgets.Screen } | undefined;

/** Blessed is loaded here, at the first overlay, so that attaching does not wait for it. */
function load(): NonNullable<typeof loaded> {
  const blessed: typeof Blessed = createRequire(import.meta.url)('blessed');
  const emitter: EventEmitter = process;
  const before = new Set(PROCESS_EVENTS.flatMap((event) => emitter.listeners(event)));
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  // Extended capabilities are where blessed meets terminfo that it cannot compile, and prints the error.
  const options: object = { input: new PassThrough(), output, terminal: 'xterm', extended: false };
  const screen = blessed.screen({ program: blessed.program(options), dockBorders: true });
  screen.draw = () => {};
  for (const event of PROCESS_EVENTS) {
    for (const listener of emitter.listeners(event))
      if (!before.has(listener)) emitter.off(event, listener as () => void);
  }
  return { blessed, screen };
}

export function hiddenScreen(size: Size): HiddenScreen {
  loaded ??= load();
  const { blessed, screen } = loaded;
  for (const child of [...screen.children]) child.destroy();
  if (screen.cols !== size.cols || screen.rows !== size.rows) {
    Object.assign(screen.program, size);
    screen.alloc();
  }
  screen.clearRegion(0, size.cols, 0, size.rows);
  return {
    add: (options) => blessed.box({ ...options, parent: screen, tags: false, wrap: false }),
    render() {
      screen.render();
      const { lines } = screen as unknown as { lines: Cell[][] };
      return lines.map((row) => row.reduce((text, cell) => text + cell[1], ''));
    },
  };
}
