import { isDeepStrictEqual } from 'node:util';
import { closedAt, type SessionState } from '../../../intent/fold.ts';
import type { IntentLog } from '../../../intent/log.ts';
import { Queue } from '../../../intent/queue.ts';
import { Listeners } from '../../host/listeners.ts';
import type { Host } from '../../host/machine.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { CockpitError } from '../../protocol/errors.ts';
import type { Services } from '../area.ts';
import { Conversations } from './conversations.ts';
import { describe, NO_PROGRAM } from './describe.ts';
import { choose, matching, type Named } from './names.ts';
import { type LocalRecord, Records } from './records.ts';
import { Session, type SessionContext } from './session.ts';

/** Every session that the log knows, joined with what runs here. */
export class Registry {
  readonly records: Records;
  readonly conversations = new Conversations(() => this.running());
  /** From a session to its host. */
  readonly undelivered = new Map<string, string>();
  /** Whatever reads the log in order to write to it takes its turn here. */
  readonly writes = new Queue();
  readonly changes = new Listeners<[SessionInfo]>();
  readonly growth = new Listeners();
  private readonly sessions = new Map<string, Session>();
  private readonly announced = new Map<string, SessionInfo>();
  private readonly dirty = new Set<string>();
  private readonly context: SessionContext;
  private readonly stopFollowing: () => void;
  private hasClosed = false;

  constructor(
    readonly services: Services,
    readonly log: IntentLog,
    readonly host: Host,
  ) {
    this.records = new Records(log.store);
    this.context = {
      services,
      conversations: this.conversations,
      save: (id, record) => this.records.local.set([[id, record]]),
      changed: (id) => this.changed(id),
    };
    this.stopFollowing = services.panes.onChange((pane) => void this.reconcile(pane));
    log.onGrow = (states) => {
      for (const state of states) {
        const session = this.sessions.get(state.id);
        if (session) session.state = state;
        this.changed(state.id);
      }
      this.growth.emit();
    };
  }

  async start(): Promise<void> {
    for (const [id, hostId] of await this.records.undelivered.all()) this.undelivered.set(id, hostId);
    // A server that died just after a close has left the pane behind.
    await this.log.load([...this.services.panes.states.keys()]);
    await this.load([...this.log.sessions.values()]);
  }

  /** Leaves every process as it is, and follows them no longer. */
  async detach(): Promise<void> {
    this.stopFollowing();
    await Promise.all(this.local().map((session) => session.detach()));
  }

  /** Brings a session's process into line with the log, if it has one here. */
  async reconcile(id: string): Promise<void> {
    await this.sessions
      .get(id)
      ?.reconcile()
      .catch((error) => this.services.log(`cannot reconcile ${id}`, error));
  }

  /** Gives those of this host their local half. */
  async load(states: readonly SessionState[]): Promise<void> {
    const ids = states.filter((state) => this.isLocal(state) && !this.sessions.has(state.id)).map(({ id }) => id);
    const records = await this.records.local.get(ids);
    ids.forEach((id, index) => {
      const record = records[index];
      if (!record || this.sessions.has(id)) return;
      this.add(id, record)
        .adopt()
        .catch((error) => this.services.log(`cannot take over ${id}`, error));
    });
  }

  async loadClosed(): Promise<void> {
    if (this.hasClosed) return;
    await this.log.loadClosed();
    await this.load([...this.log.sessions.values()]);
    this.hasClosed = true;
  }

  add(id: string, record: LocalRecord): Session {
    const session = new Session(this.context, this.stateOf(id), record);
    this.sessions.set(id, session);
    return session;
  }

  isLocal({ creation }: SessionState): boolean {
    return creation.origin === this.host.id;
  }

  stateOf(id: string): SessionState {
    const state = this.log.sessions.get(id);
    if (!state) throw new Error(`session ${id} is not loaded`);
    return state;
  }

  local(): Session[] {
    return [...this.sessions.values()];
  }

  running(): Session[] {
    const ids = [...this.services.panes.states.keys()];
    return ids.flatMap((id) => this.sessions.get(id) ?? []).filter(({ process }) => process);
  }

  sessionIfLocal(id: string): Session | undefined {
    return this.sessions.get(id);
  }

  /** Throws for one that cannot run here. */
  session(id: string): Session {
    const session = this.sessions.get(id);
    if (session) return session;
    const state = this.stateOf(id);
    if (this.isLocal(state)) throw new CockpitError('no-program', `${state.name} cannot start: ${NO_PROGRAM}`);
    const { host } = state.creation;
    throw new CockpitError('other-host', `${state.name} runs only on its own host, ${host}; reach it with --host`);
  }

  /** The names of this host's open sessions, but for one. */
  namesInUse(except?: string): Set<string> {
    const states = [...this.log.sessions.values()];
    const open = states.filter((state) => state.desired !== 'closed' && state.id !== except && this.isLocal(state));
    return new Set(open.map(({ name }) => name));
  }

  info(id: string): SessionInfo {
    const info = describe({
      state: this.stateOf(id),
      hostId: this.host.id,
      session: this.sessions.get(id),
      undelivered: this.undelivered.has(id),
    });
    const before = this.announced.get(id);
    if (!info.pid || before?.pid !== info.pid) return info;
    return { ...info, statusSince: before.status === info.status ? before.statusSince : Date.now() };
  }

  /** Oldest first. */
  open(): SessionState[] {
    const open = [...this.log.sessions.values()].filter(({ desired }) => desired !== 'closed');
    return open.sort((a, b) => a.creation.at - b.creation.at);
  }

  /** Latest first. */
  async closed(): Promise<SessionState[]> {
    await this.loadClosed();
    const closed = [...this.log.sessions.values()].filter(({ desired }) => desired === 'closed');
    return closed.sort((a, b) => closedAt(b) - closedAt(a));
  }

  async resolve(ref: string): Promise<SessionState> {
    const byId = this.log.sessions.get(ref);
    if (byId && (byId.desired !== 'closed' || this.hasClosed)) return byId;
    const named = (states: SessionState[]): Named[] =>
      states.map((state) => ({ ...state, host: state.creation.host, local: this.isLocal(state) }));
    const open = named(this.open());
    let matches = matching(ref, open);
    // A closed session with this very name is meant, sooner than an open one that it only resembles.
    if (!matches.some(({ name }) => name === ref)) matches = matching(ref, [...open, ...named(await this.closed())]);
    return this.stateOf(choose(ref, matches).id);
  }

  /** Changes within one turn of the event loop are announced once, and only if they show. */
  changed(id: string): void {
    if (this.dirty.size === 0) setImmediate(() => this.announce());
    this.dirty.add(id);
  }

  private announce(): void {
    const ids = [...this.dirty];
    this.dirty.clear();
    for (const id of ids) {
      const info = this.info(id);
      if (isDeepStrictEqual(info, this.announced.get(id))) continue;
      this.announced.set(id, info);
      this.changes.emit(info);
    }
  }
}
