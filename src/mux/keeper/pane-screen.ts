import type { History } from '../protocol/api/screens.ts';
import { Emulator, type EmulatorHost } from '../screen/emulator/emulator.ts';
import { EMPTY_SCREEN, type Modes, type Screen, type Size } from '../screen/screen.ts';

export interface PaneScreenHost extends EmulatorHost {
  fault(doing: string, error: unknown): void;
  askForRedraw(): void;
}

/** A fault that a program can repeat must not push all else out of the log. */
const MAX_LOGGED_FAULTS = 10;
/** A screen that cannot be read even when new is not replaced over and over. */
const MIN_LIFE_MS = 1000;
const NOTICE = '\x1b[7m cockpit lost this screen to a fault. The program runs on; keeper.log has the cause. \x1b[m\r\n';
const MOUSE_MODES = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 } as const;

/** A pane's emulator, whose faults go no further than here. */
export class PaneScreen {
  private emulator: Emulator;
  private faults = 0;
  private replacedAt = Number.NEGATIVE_INFINITY;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    size: Size,
    private readonly scrollback: number,
    private readonly host: PaneScreenHost,
  ) {
    this.emulator = new Emulator(size, scrollback, host);
  }

  get size(): Size {
    return this.emulator.size;
  }

  enqueue(output: Uint8Array): void {
    this.emulator.enqueue(output);
  }

  /** Whether any output is left. A fault costs a few hundred bytes of it, and the screen stays. */
  parseUntil(deadline: number): boolean {
    try {
      this.emulator.parseUntil(deadline);
    } catch (error) {
      this.report('parsing its output', error);
    }
    return this.emulator.hasBacklog;
  }

  dropBacklog(): void {
    this.emulator.takeBacklog();
  }

  read(): Screen {
    try {
      return this.emulator.screen();
    } catch (error) {
      this.startAfresh('reading its screen', error);
      return EMPTY_SCREEN;
    }
  }

  history(maxRuns: number): History | undefined {
    try {
      return this.emulator.history(maxRuns);
    } catch (error) {
      this.startAfresh('reading its scrollback', error);
      return undefined;
    }
  }

  resize(size: Size): void {
    try {
      this.emulator.resize(size);
    } catch (error) {
      this.report('resizing', error);
      this.replace(size);
    }
  }

  release(): void {
    this.emulator.release();
  }

  dispose(): void {
    clearTimeout(this.retry);
    this.emulator.dispose();
  }

  /** Gives up a screen that cannot be used, for one that says so. The program is asked to draw itself again. */
  startAfresh(doing: string, error: unknown): void {
    this.report(doing, error);
    // Later in any case, since whoever met the fault may be in the middle of telling readers of a change.
    this.retry ??= setTimeout(
      () => this.replace(this.size),
      Math.max(0, this.replacedAt + MIN_LIFE_MS - performance.now()),
    );
  }

  private replace(size: Size): void {
    const broken = this.emulator;
    clearTimeout(this.retry);
    this.retry = undefined;
    this.replacedAt = performance.now();
    this.emulator = new Emulator(size, this.scrollback, this.host);
    this.emulator.enqueue(sequencesFor(broken.currentModes()) + NOTICE);
    this.parseUntil(Number.POSITIVE_INFINITY);
    for (const output of broken.takeBacklog()) this.emulator.enqueue(output);
    broken.dispose();
    this.host.askForRedraw();
    this.host.changed();
  }

  private report(doing: string, error: unknown): void {
    if (++this.faults > MAX_LOGGED_FAULTS) return;
    this.host.fault(this.faults < MAX_LOGGED_FAULTS ? doing : `${doing} (its later faults are not logged)`, error);
  }
}

/** A program sets its modes once, and its keys and pastes would be wrong without them. */
function sequencesFor(modes: Modes): string {
  const numbers = [
    modes.alternateScreen && 1049,
    modes.applicationCursor && 1,
    modes.bracketedPaste && 2004,
    modes.focusEvents && 1004,
    modes.sgrMouse && 1006,
    MOUSE_MODES[modes.mouse],
  ];
  return `\x1b[?${numbers.filter(Boolean).join(';')}h\x1b[=${modes.kittyFlags}u\x1b[>4;${modes.modifyOtherKeys}m`;
}
