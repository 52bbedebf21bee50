import { endProcessTree } from '../host/process-tree.ts';
import type { KeeperEvent, PaneState, SpawnRequest } from '../protocol/api/keeper.ts';
import type { Palette, Signal } from '../protocol/api/screens.ts';
import { Emulator } from '../screen/emulator/emulator.ts';
import type { Size } from '../screen/screen.ts';
import { Courtesy } from './courtesy.ts';
import { terminalEnvironment } from './environment.ts';
import { Pacer } from './pacer.ts';
import { Pty } from './pty.ts';

export interface PaneHost {
  announce(event: KeeperEvent): void;
  screenChanged(pane: string): void;
  palette(): Palette;
}

/** Rings and signals gather for this long, which keeps them out of a key's way and bounds their rate. */
const GATHER_MS = 10;
const MAX_STATUS_REPORTS = 64;
const MAX_STATUS_LENGTH = 4096;

/** A program, its terminal and its screen. Its output goes to the emulator and nowhere else. */
export class Pane {
  readonly emulator: Emulator;
  readonly env: Record<string, string>;
  private readonly id: string;
  private readonly pty: Pty;
  private readonly pacer: Pacer;
  private readonly courtesy = new Courtesy((ms) => this.pty.pauseFor(ms));
  private readonly startedAt = Date.now();
  private readonly programStatus = new Map<string, string>();
  private readonly gathered = new Map<string, KeeperEvent>();
  private readonly gathering = setTimeout(() => this.announceGathered(), GATHER_MS);
  private readonly exited: Promise<void>;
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
    this.emulator = new Emulator(size, scrollback, {
      reply: (text) => this.pty.write(text),
      signal: (signal: Signal) => this.gather(signal.kind, { kind: 'signal', pane, signal }),
      programStatus: (report) => this.noteStatus(report),
      changed: () => this.changed(),
      palette: () => host.palette(),
    });
    let onExit: () => void;
    this.exited = new Promise((resolve) => {
      onExit = resolve;
    });
    this.pty = new Pty(
      command,
      { ...this.emulator.size, cwd, env: terminalEnvironment(pane, env) },
      {
        output: (bytes) => {
          this.courtesy.output(bytes.length);
          this.emulator.write(bytes);
          this.changed();
        },
        exit: (code, signal) => {
          this.exit = { code, signal, ended: this.ending !== undefined };
          this.programStatus.clear();
          this.emulator.release();
          host.screenChanged(pane);
          this.announceGathered();
          host.announce({ kind: 'state', state: this.state });
          onExit();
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
    this.courtesy.keyElsewhere();
  }

  resize(size: Size): void {
    const { cols, rows } = this.emulator.size;
    if (size.cols === cols && size.rows === rows) return;
    this.emulator.resize(size);
    this.pty.resize(this.emulator.size);
    this.changed();
  }

  /** A hang-up is what a closing terminal sends, and the one signal that an interactive shell obeys. */
  end(): Promise<void> {
    if (!this.exit) this.ending ??= endProcessTree(this.pty.pid, 'SIGHUP').then(() => this.exited);
    return this.ending ?? this.exited;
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
    for (const event of this.gathered.values()) this.host.announce(event);
    this.gathered.clear();
  }
}
