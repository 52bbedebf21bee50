import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Queue } from '../../intent/queue.ts';
import { Listeners } from '../host/listeners.ts';
import type { Log } from '../host/log.ts';
import { makePrivateFolder, type Paths } from '../host/paths.ts';
import type { AgentState, Answer, Dialog } from '../protocol/api/agents.ts';
import { CockpitError } from '../protocol/errors.ts';
import type { Terminal } from '../screen/terminal.ts';
import { AgentChat } from './chat.ts';
import { ConversationTracker, type KnownConversation } from './conversation.ts';
import { explore, respond } from './dialogs/answering.ts';
import { DialogTracker } from './dialogs/tracker.ts';
import { KEY_PATIENCE_MS, Key, look } from './hands.ts';
import { HookRequests } from './hooks/requests.ts';
import type { Launch } from './launch/launch.ts';
import { type AgentProcess, Observer, type Surroundings } from './observer.ts';
import { type Delivery, deliver } from './send/deliver.ts';
import type { Activity } from './status.ts';
import type { Summary } from './summary.ts';

export interface AgentOptions {
  readonly terminal: Terminal;
  readonly configDir: string;
  /** Where its hooks leave word and its conversation is remembered. Null for a Claude Code that is only observed. */
  readonly folder: string | null;
  readonly log: Log;
}

/** A client that lost its connection repeats an answer soon after. */
const REMEMBERED_ANSWERS = 16;

export function agentFolder(paths: Paths, session: string): string {
  return join(paths.state, 'agents', session);
}

/** One Claude Code over a terminal. It outlives its processes, so a chat can be read while there is none. */
export class Agent {
  readonly chat: AgentChat;
  private readonly around: Surroundings;
  private running: { readonly observer: Observer; readonly release: () => void } | undefined;
  /** Two sequences of keys must never interleave. */
  private readonly keyboard = new Queue();
  private won: { readonly dialog: string; readonly answer: Answer }[] = [];
  /** Cards stay still while cockpit itself moves through the terminal's tabs. */
  private beforeExploring: Dialog | null = null;
  private isPrompted = false;
  private watchers = 0;
  private told: unknown;
  private readonly listeners = new Listeners();
  /** Called when any of the getters below has a new value. */
  readonly onChange = this.listeners.add;

  constructor({ terminal, configDir, folder, log }: AgentOptions) {
    if (folder !== null) makePrivateFolder(folder);
    this.chat = new AgentChat(folder, log);
    this.around = {
      terminal,
      configDir,
      log,
      chat: this.chat,
      conversations: new ConversationTracker(configDir, folder),
      dialogs: new DialogTracker(folder === null ? null : new HookRequests(folder)),
    };
    this.chat.onChange(() => this.tell());
    this.recallConversation();
  }

  /** Null while there is no process. */
  get activity(): Activity | null {
    return this.running?.observer.activity ?? null;
  }

  get conversation(): KnownConversation | null {
    return this.around.conversations.current;
  }

  get summary(): Summary {
    return this.chat.summary;
  }

  get dialog(): Dialog | null {
    const open = this.around.dialogs.open?.dialog ?? null;
    return open && this.beforeExploring?.id === open.id ? this.beforeExploring : open;
  }

  get outbox(): AgentState['outbox'] {
    return this.running?.observer.outbox.shown ?? [];
  }

  /** Whether a client follows its chat, or is sending to it. */
  get isWatched(): boolean {
    return this.watchers > 0;
  }

  /** Returns a function that ends the watch. */
  watch(): () => void {
    this.watchers++;
    return () => void this.watchers--;
  }

  /** Call it just before the launch is spawned. */
  expect(launch: Launch): void {
    this.isPrompted = launch.prompted === true;
    this.around.conversations.expect(launch.conversation);
    this.chat.moveTo(this.conversation?.transcript);
  }

  /** Call it whenever the process or its reports change. */
  setProcess(process: AgentProcess | null): void {
    if (this.running && this.running.observer.process.pid !== process?.pid) this.processEnded(this.running);
    if (process && this.running) {
      this.running.observer.process = process;
      void this.running.observer.refresh();
    } else if (process) {
      const release = this.chat.hold();
      this.running = { release, observer: new Observer(this.around, process, this.isPrompted, () => this.tell()) };
    }
    this.tell();
  }

  /** Resolves once the getters say what is so now. */
  async refresh(): Promise<void> {
    await this.running?.observer.refresh();
  }

  /** Resolves, once Claude Code has taken the message, to whether it opened a menu. */
  submit(delivery: Delivery): Promise<boolean> {
    return this.withKeyboard(async (hands) => {
      const menu = await deliver({ hands, chat: this.chat, outbox: hands.outbox, pid: hands.process.pid }, delivery);
      await hands.expectTurn();
      return menu;
    });
  }

  /** The first answer to a dialog wins. Repeating that one succeeds, and sends nothing more. */
  answer(dialog: string, answer: Answer): Promise<void> {
    return this.withKeyboard(async (hands) => {
      if (this.won.some((each) => isDeepStrictEqual(each, { dialog, answer }))) return;
      await respond({ hands, chat: this.chat, dialogs: this.around.dialogs }, dialog, answer);
      this.won = [{ dialog, answer }, ...this.won].slice(0, REMEMBERED_ANSWERS);
    });
  }

  /** Reads the tabs of a question that only the screen has. */
  explore(dialog: string): Promise<void> {
    return this.withKeyboard(async (hands) => {
      this.beforeExploring = this.dialog;
      try {
        await explore(hands, dialog);
      } finally {
        this.beforeExploring = null;
        this.tell();
      }
    });
  }

  /** Does nothing to one that is idle, where a second Esc would open the rewind menu. */
  interrupt(): Promise<void> {
    return this.withKeyboard(async (hands) => {
      const { status } = await look(hands);
      if (status !== 'working') return;
      await hands.press(Key.escape);
      await hands.watch((now) => now.status !== status, KEY_PATIENCE_MS / 10);
    });
  }

  /** Hooks that wait are left waiting, for the next server. */
  async close(): Promise<void> {
    await this.running?.observer.close();
    await this.chat.close();
  }

  private withKeyboard<T>(use: (hands: Observer) => Promise<T>): Promise<T> {
    return this.keyboard.run(async () => {
      if (!this.running) throw new CockpitError('not-running', 'Claude Code is not running');
      return use(this.running.observer);
    });
  }

  private processEnded({ observer, release }: NonNullable<Agent['running']>): void {
    this.running = undefined;
    this.tolerating(() => this.around.dialogs.reset());
    this.recallConversation();
    // It writes out its last turn as it ends.
    void Promise.allSettled([observer.close(), this.chat.catchUp()]).then(release);
  }

  private recallConversation(): void {
    this.tolerating(() => this.around.conversations.update(null));
    this.chat.moveTo(this.conversation?.transcript);
  }

  /** A full disk, or a folder that has been removed, must not stop a session from being shown or ended. */
  private tolerating(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.around.log("cannot use an agent's folder", error);
    }
  }

  private tell(): void {
    const now = [this.activity, this.conversation, this.summary, this.dialog, this.outbox];
    if (isDeepStrictEqual(now, this.told)) return;
    this.told = now;
    this.listeners.emit();
  }
}
