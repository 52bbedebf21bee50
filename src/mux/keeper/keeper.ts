import type { Socket } from 'node:net';
import type { DaemonContext } from '../base/daemon.ts';
import { CockpitError, usageError } from '../base/errors.ts';
import { Listeners } from '../base/listeners.ts';
import { findProgram, isFolder } from '../base/programs.ts';
import type { KeeperApi, PaneState, SpawnRequest } from '../protocol/api/keeper.ts';
import type { Handlers } from '../protocol/method.ts';
import { type Dispatch, Peer, unknownMethod } from '../protocol/peer.ts';
import { wholeScreen } from '../screen/diff.ts';
import { DEFAULT_PALETTE } from '../screen/emulator/emulator.ts';
import { feedScreens } from '../screen/feed.ts';
import { EMPTY_SCREEN, type Screen, type Size } from '../screen/screen.ts';
import { type Announce, feedEvents } from './event-feed.ts';
import { FairShare } from './fair-share.ts';
import { Pane } from './pane.ts';
import { notRunning } from './pty.ts';

/** For a pane that nobody has looked at yet: room enough for Claude Code's dialogs. */
const DEFAULT_SIZE: Size = { cols: 120, rows: 40 };
/** Keeps a pane's history within one frame. */
const MAX_HISTORY_RUNS = 400_000;

/** Owns every pane, so that the server can come and go. */
export class Keeper {
  private readonly panes = new Map<string, Pane>();
  private readonly events = new Listeners<Parameters<Announce>>();
  private readonly screenChanges = new Listeners<[pane: string]>();
  private readonly share = new FairShare();
  private palette = DEFAULT_PALETTE;
  private isStopping = false;

  constructor(private readonly context: DaemonContext) {}

  accept(socket: Socket): void {
    const dispatch: Dispatch = (method, params, outlet) => {
      if (!Object.hasOwn(this.handlers, method)) throw unknownMethod(method);
      return this.handlers[method as keyof KeeperApi](params as never, undefined, outlet as never);
    };
    new Peer(socket, socket, { dispatch, onFault: (error) => this.context.log('a request failed', error) });
  }

  async stop(): Promise<never> {
    this.isStopping = true;
    this.context.stopListening();
    await Promise.all([...this.panes.values()].map((pane) => pane.end()));
    this.context.log('stopped');
    process.exit(0);
  }

  private readonly handlers: Handlers<KeeperApi, undefined> = {
    events: (_, __, outlet) => {
      outlet.emit({ kind: 'panes', keeperPid: process.pid, panes: [...this.panes.values()].map(({ state }) => state) });
      return feedEvents(this.events.add, outlet);
    },
    spawn: (request) => this.spawn(request),
    environment: ({ pane }) => this.panes.get(pane)?.env ?? null,
    write: ({ pane: id, input }) => {
      const pane = this.existing(id);
      const written = pane.write(input);
      for (const other of this.panes.values()) if (other !== pane) other.giveWay();
      return written.then(nothing);
    },
    resize: ({ pane, size }) => nothing(this.panes.get(pane)?.resize(size)),
    palette: (palette) => {
      this.palette = palette;
      return null;
    },
    end: async ({ pane }) => nothing(await this.panes.get(pane)?.end()),
    remove: ({ pane }) => this.remove(pane).then(nothing),
    read: ({ pane }) => wholeScreen(this.screenOf(pane)),
    history: ({ pane }) => this.panes.get(pane)?.screen.history(MAX_HISTORY_RUNS) ?? { rows: [], wrapped: [] },
    watch: ({ pane }, _, outlet) =>
      feedScreens(
        {
          screen: () => this.screenOf(pane),
          onChange: (listener) => this.screenChanges.add((changed) => changed === pane && listener()),
          onFault: (error) => this.panes.get(pane)?.screen.startAfresh('sending its screen', error),
        },
        outlet,
      ),
    stop: () => this.stop(),
  };

  private spawn(request: SpawnRequest): PaneState {
    const { pane: id, command, cwd, env } = request;
    const previous = this.panes.get(id);
    if (this.isStopping) throw new CockpitError('stopped', 'cockpit is stopping');
    if (previous && !previous.state.exit) throw new CockpitError('already-running', 'it is already running');
    if (!isFolder(cwd)) throw usageError('no-folder', `there is no folder ${cwd}`);
    if (!findProgram(command[0] ?? '', env, cwd)) throw usageError('no-program', `there is no program "${command[0]}"`);

    const pane = new Pane(request, request.size ?? previous?.screen.size ?? DEFAULT_SIZE, {
      announce: (event, key) => this.events.emit(event, key),
      screenChanged: (changed) => this.screenChanges.emit(changed),
      palette: () => this.palette,
      log: this.context.log,
      share: this.share,
    });
    previous?.screen.dispose();
    this.panes.set(id, pane);
    this.events.emit({ kind: 'state', state: pane.state });
    this.screenChanges.emit(id);
    return pane.state;
  }

  private async remove(id: string): Promise<void> {
    const pane = this.panes.get(id);
    await pane?.end();
    if (!pane || this.panes.get(id) !== pane) return;
    this.panes.delete(id);
    pane.screen.dispose();
    this.events.emit({ kind: 'removed', pane: id });
    this.screenChanges.emit(id);
  }

  private existing(id: string): Pane {
    const pane = this.panes.get(id);
    if (!pane) throw notRunning();
    return pane;
  }

  private screenOf(id: string): Screen {
    return this.panes.get(id)?.screen.read() ?? EMPTY_SCREEN;
  }
}

function nothing(_: unknown): null {
  return null;
}
