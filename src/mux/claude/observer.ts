import { Listeners } from '../host/listeners.ts';
import type { Log } from '../host/log.ts';
import { CockpitError, hasCode, UNRESPONSIVE } from '../protocol/errors.ts';
import type { Terminal } from '../screen/terminal.ts';
import type { AgentChat } from './chat.ts';
import type { ConversationTracker } from './conversation.ts';
import { waitingPhrase } from './dialogs/describe.ts';
import type { DialogTracker } from './dialogs/tracker.ts';
import type { StatusFile } from './files.ts';
import { ENDED, type Hands, type Sight } from './hands.ts';
import { parseScreen, type ScreenView } from './screen/parse.ts';
import { Outbox } from './send/outbox.ts';
import { type Activity, type LiveStatus, type Reported, reportedBy } from './status.ts';
import { StatusSource } from './status-source.ts';

/** A running `PaneState` is one. */
export interface AgentProcess {
  readonly pid: number;
  readonly startedAt?: number;
  readonly programStatus?: Readonly<Record<string, string>>;
}

export interface Surroundings {
  readonly terminal: Terminal;
  readonly configDir: string;
  readonly chat: AgentChat;
  readonly conversations: ConversationTracker;
  readonly dialogs: DialogTracker;
  readonly log: Log;
}

const UNSEEN: ScreenView = { box: null, dialog: null, choosing: false, blank: true };
/** While something is about to change with no event to say so. */
const SOON_MS = 40;
/** Stands behind the doorbell and the watcher. */
const POLL_MS = 5000;
/** A busy terminal rings at every frame, and the status needs no such rate. */
const RING_MS = 100;
/** How long `idle` may wait for the transcript to hold the turn's end: after a whole turn, and after Esc. */
const SETTLE_MS = { completed: 3000, cut: 1000 };
/** One that has reported nothing by now is an old version, or stands at a login. */
const SILENT_MS = 5000;

/** Keeps up with one process: its status, its conversation and its dialog. */
export class Observer implements Hands {
  activity: Activity = { status: 'starting', background: 0, note: null };
  readonly outbox: Outbox;
  private sight: Sight = { view: UNSEEN, status: 'starting', open: null, shownId: null };
  private readonly source: StatusSource;
  private readonly sights = new Listeners();
  private readonly stops: (() => void)[];
  /** When it started, or last showed a dialog that holds up its start. */
  private since = performance.now();
  private busyAt = -Infinity;
  private watchers = 0;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Infinity;
  private running: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private isOver = false;
  /** Set when a look fails because the keeper hangs. */
  private hang: unknown;

  constructor(
    private readonly around: Surroundings,
    public process: AgentProcess,
    /** Its first turn is yet to begin by itself. */
    private isPrompted: boolean,
    private readonly onChange: () => void,
  ) {
    const { terminal, chat, configDir, log } = around;
    const refresh = (): void => void this.refresh();
    this.outbox = new Outbox(chat);
    this.source = new StatusSource(configDir, process, refresh, (error) => log('cannot watch a status file', error));
    this.stops = [terminal.onRing(() => this.ring()), chat.onChange(refresh)];
    // Whoever asks before the first look has finished still gets what is known.
    const file = this.source.read();
    this.activity = this.activityOf(this.report(file), file?.status === 'waiting' ? 'waiting' : undefined);
    refresh();
  }

  /** Resolves once a look that began after the call has finished. */
  refresh(): Promise<void> {
    this.next ??= this.running.then(() => {
      this.next = undefined;
      return this.observe().catch((error) => {
        if (hasCode(error, UNRESPONSIVE)) this.hang = error;
        else if (!this.isOver) this.around.log('cannot observe an agent', error);
        // Whoever waits for a sight must still meet their deadline.
        this.sights.emit();
      });
    });
    this.running = this.next;
    return this.next;
  }

  /** A message has just been submitted, so a turn is due whatever the signals still say. */
  expectTurn(): Promise<void> {
    this.busyAt = performance.now();
    return this.refresh();
  }

  press(keys: string): Promise<void> {
    return this.around.terminal.send(keys);
  }

  async watch(test: (sight: Sight) => unknown, patienceMs: number): Promise<Sight> {
    const deadline = performance.now() + patienceMs;
    this.watchers++;
    try {
      this.hang = undefined;
      await this.refresh();
      while (!this.isOver && !this.hang && !test(this.sight) && performance.now() < deadline) await this.nextSight();
    } finally {
      this.watchers--;
    }
    if (this.isOver) throw new CockpitError(ENDED, 'Claude Code has ended');
    if (this.hang) throw this.hang;
    return this.sight;
  }

  async close(): Promise<void> {
    this.isOver = true;
    clearTimeout(this.timer);
    for (const stop of this.stops) stop();
    this.sights.emit();
    await this.source.close();
  }

  private nextSight(): Promise<void> {
    return new Promise((resolve) => {
      const stop = this.sights.add(() => {
        stop();
        resolve();
      });
    });
  }

  private ring(): void {
    this.around.chat.follower?.ring();
    if (this.watchers > 0 || this.sight.status === 'waiting') void this.refresh();
    else this.refreshIn(RING_MS);
  }

  private refreshIn(delayMs: number): void {
    if (this.isOver || performance.now() + delayMs >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = performance.now() + delayMs;
    this.timer = setTimeout(() => {
      this.dueAt = Infinity;
      void this.refresh();
    }, delayMs);
  }

  private report(file: StatusFile | null): Reported {
    const { facts } = this.around.chat;
    const leftRunning = facts && !facts.turnOpen ? facts.backgroundAgents : 0;
    const reported = reportedBy({ reports: this.process.programStatus ?? {}, file, leftRunning });
    // It says that it is idle a moment before it takes input, which is when its file says so too.
    const early = !file?.status || (this.isPrompted && reported.status === 'idle');
    if (reported.status === 'working' || this.isSilent) this.isPrompted = false;
    return early && !this.isSilent ? { ...reported, status: 'starting' } : reported;
  }

  private get isSilent(): boolean {
    return performance.now() - this.since > SILENT_MS;
  }

  private async observe(): Promise<void> {
    const { terminal, chat, conversations, dialogs } = this.around;
    this.refreshIn(this.watchers > 0 ? SOON_MS : POLL_MS);
    const file = this.source.read();
    const reported = this.report(file);
    const looks = this.watchers > 0 || reported.status === 'waiting' || reported.status === 'starting';
    const view = looks ? parseScreen(await terminal.read(), file?.waitingFor === 'input needed') : UNSEEN;
    if (this.isOver) return;
    try {
      conversations.update(file);
    } finally {
      chat.moveTo(conversations.current?.transcript);
    }
    const status = reported.status === 'starting' ? this.statusBySight(view) : reported.status;
    // The file dates the wait, and follows the terminal's report within a few milliseconds.
    const isWaiting = status === 'waiting' && (!file?.status || file.status === 'waiting');
    const unsettled = dialogs.update(
      isWaiting
        ? {
            id: `${this.process.pid}-${file?.since ?? chat.facts?.records}`,
            inMenu: reported.status === 'starting' ? !view.dialog : file?.waitingFor === 'dialog open',
            hooked: conversations.hooked,
            view: view.dialog,
            pendingCalls: chat.facts?.pendingCalls ?? [],
          }
        : null,
    );
    this.outbox.confirm();
    const shown = this.settled(status, reported);
    this.sight = { view, status, open: dialogs.open, shownId: dialogs.shownId };
    if (unsettled || shown !== status) this.refreshIn(SOON_MS);
    else if (status === 'starting') this.refreshIn(RING_MS);
    this.activity = this.activityOf(reported, shown);
    this.onChange();
    this.sights.emit();
  }

  /** Before its first signal, only the screen tells a start from a dialog that holds the start up. */
  private statusBySight({ box, blank, choosing, dialog }: ScreenView): LiveStatus {
    if (choosing) this.since = performance.now();
    if (choosing) return 'waiting';
    if (blank || !this.isSilent) return 'starting';
    if (!box || dialog) return 'waiting';
    return this.around.chat.facts?.turnOpen ? 'working' : 'idle';
  }

  /** It is `waiting` only once the dialog is known, and `idle` only once the chat has the whole turn. */
  private settled(status: LiveStatus, { completed }: Reported): LiveStatus {
    const { chat, dialogs } = this.around;
    const now = performance.now();
    const wasBusy =
      this.sight.status === 'working' ||
      (this.sight.status === 'waiting' && this.sight.open?.dialog.kind !== 'terminal');
    if (wasBusy) this.busyAt = now;
    if (status === 'waiting' && !dialogs.open) return 'working';
    if (status !== 'idle') return status;
    const patience = completed || !this.outbox.isEmpty ? SETTLE_MS.completed : SETTLE_MS.cut;
    const isBehind = !this.outbox.isEmpty || chat.facts?.turnOpen;
    if (isBehind && now - this.busyAt < patience) return 'working';
    this.outbox.forgetBefore(now - patience);
    return 'idle';
  }

  private activityOf({ background, note, ...reported }: Reported, status = reported.status): Activity {
    const { open } = this.around.dialogs;
    return { status, background, note: open ? waitingPhrase(open.dialog) : status === 'working' ? null : note };
  }
}
