import type { Log } from '../base/log.ts';
import { endProcessTree } from '../base/process-tree.ts';
import type { KeeperEvent, PaneState, SpawnRequest } from '../protocol/api/keeper.ts';
import type { Palette, Signal } from '../protocol/api/screens.ts';
import type { Size } from '../screen/screen.ts';
import { terminalEnvironment } from './environment.ts';
import type { Announce } from './event-feed.ts';
import type { FairShare } from './fair-share.ts';
import { OutputThrottle } from './output-throttle.ts';
import { Pacer } from './pacer.ts';
import { PaneScreen } from './pane-screen.ts';
import { Pty } from './pty.ts';

export interface PaneHost {
  readonly announce: Announce;
  readonly log: Log;
  readonly share: FairShare;
  screenChanged(pane: string): void;
  palette(): Palette;
}

/** Rings and signals gather for this long, which keeps them out of a key's way and bounds their rate. */
const GATHER_MS = 10;
const MAX_STATUS_REPORTS = 64;
const MAX_STATUS_LENGTH = 4096;
/** A pane that is being ended has this long to show its last output, which if costly could take minutes. */
const LAST_OUTPUT_MS = 500;
const WRONG_SIZE_MS = 100;

/** A program, its terminal and its screen. Its output goes to the emulator and nowhere else. */
export class Pane {
  readonly screen: PaneScreen;
  readonly env: Record<string, string>;
  private readonly id: string;
  private readonly pty: Pty;
  private readonly pacer: Pacer;
  private readonly throttle: OutputThrottle;
  private readonly startedAt = Date.now();
  private readonly programStatus = new Map<string, string>();
  private readonly gathered = new Map<string, KeeperEvent>();
  private readonly gathering = setTimeout(() => this.announceGathered(), GATHER_MS);
  private readonly exited: Promise<void>;
  private replies = '';
  private isProgramGone = false;
  private exit: PaneState['exit'] = null;
  private ending: Promise<void> | undefined;

  constructor(
    { pane, command, cwd, env, scrollback }: SpawnRequest,
    size: Size,
    private readonly host: PaneHost,
  ) {
    this.id = pane;
    this.env = env;
    this.pacer = new Pacer(() => host.screenChanged(pane));
    this.screen = new PaneScreen(size, scrollback, {
      reply: (text) => {
        this.replies += text;
      },
      signal: (signal: Signal) => this.gather(signal.kind, { kind: 'signal', pane, signal }),
      programStatus: (report) => this.noteStatus(report),
      changed: () => this.changed(),
      palette: () => host.palette(),
      fault: (doing, error) => host.log(`uncaught in pane ${pane}, while ${doing}`, error),
      askForRedraw: () => this.askForRedraw(),
    });
    this.throttle = new OutputThrottle(host.share, {
      parseUntil: (deadline) => this.parseUntil(deadline),
      hold: (isHeld) => this.pty.hold(isHeld),
      pauseFor: (ms) => this.pty.pauseFor(ms),
    });
    let onExit: () => void;
    this.exited = new Promise((resolve) => {
      onExit = resolve;
    });
    this.pty = new Pty(
      command,
      { ...this.screen.size, cwd, env: terminalEnvironment(pane, env) },
      {
        output: (bytes) => {
          this.screen.enqueue(bytes);
          this.throttle.output(bytes.length);
        },
        exit: (code, signal) => {
          const ended = this.ending !== undefined;
          this.isProgramGone = true;
          this.throttle.whenParsed(() => {
            this.exit = { code, signal, ended };
            this.programStatus.clear();
            this.screen.release();
            host.screenChanged(pane);
            this.announceGathered();
            host.announce({ kind: 'state', state: this.state });
            onExit();
          });
        },
      },
    );
  }

  get state(): PaneState {
    const { id: pane, startedAt, exit } = this;
    return { pane, pid: this.pty.pid, startedAt, exit, programStatus: Object.fromEntries(this.programStatus) };
  }

  write(input: string): Promise<void> {
    this.pacer.expectReply();
    return new Promise((resolve, reject) => this.pty.write(input, (error) => (error ? reject(error) : resolve())));
  }

  /** A key was pressed in another pane. */
  giveWay(): void {
    this.throttle.keyElsewhere();
  }

  resize(size: Size): void {
    const { cols, rows } = this.screen.size;
    if (size.cols === cols && size.rows === rows) return;
    this.screen.resize(size);
    this.pty.resize(this.screen.size);
    this.changed();
  }

  /** A hang-up is what a closing terminal sends, and the one signal that an interactive shell obeys. */
  end(): Promise<void> {
    if (!this.exit) this.ending ??= this.endProgram();
    return this.ending ?? this.exited;
  }

  private async endProgram(): Promise<void> {
    if (!this.isProgramGone) await endProcessTree(this.pty.pid, 'SIGHUP');
    const dropping = setInterval(() => this.screen.dropBacklog(), LAST_OUTPUT_MS);
    await this.exited;
    clearInterval(dropping);
  }

  /** Whether any output is left. */
  private parseUntil(deadline: number): boolean {
    const hasBacklog = this.screen.parseUntil(deadline);
    if (this.replies) this.pty.reply(this.replies);
    this.replies = '';
    this.changed();
    return hasBacklog;
  }

  /** Most programs redraw only for a size that has really changed, so it is one column off for a moment. */
  private askForRedraw(): void {
    const { cols, rows } = this.screen.size;
    this.pty.resize({ cols: cols - 1, rows });
    setTimeout(() => this.pty.resize(this.screen.size), WRONG_SIZE_MS);
  }

  private changed(): void {
    this.pacer.request();
    this.gather('ring', { kind: 'ring', pane: this.id });
  }

  private noteStatus(report: string): void {
    const id = /(?:^|:)id=([^:]{0,128})/.exec(report)?.[1] ?? '';
    if (/(?:^|:)state=clear(?::|$)/.test(report)) this.programStatus.delete(id);
    else if (this.programStatus.has(id) || this.programStatus.size < MAX_STATUS_REPORTS) {
      this.programStatus.set(id, report.slice(0, MAX_STATUS_LENGTH));
    }
    this.gather('state', { kind: 'state', state: this.state });
  }

  private gather(key: string, event: KeeperEvent): void {
    if (this.gathered.size === 0) this.gathering.refresh();
    this.gathered.set(key, event);
  }

  private announceGathered(): void {
    for (const [key, event] of this.gathered) this.host.announce(event, `${key} ${this.id}`);
    this.gathered.clear();
  }
}
