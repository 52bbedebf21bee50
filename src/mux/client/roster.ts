import { isDeepStrictEqual } from 'node:util';
import { Listeners } from '../base/listeners.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Link } from '../protocol/link.ts';
import type { Subscription } from '../protocol/method.ts';
import { remoteShellOf } from '../protocol/shell-id.ts';

/** The sessions and shells that the server has, kept up to date. */
export class Roster {
  readonly sessions = new Map<string, SessionInfo>();
  shells: ReadonlySet<string> = new Set();
  private observed: readonly SessionInfo[] = [];
  /** By added host, with null for one that is away. Undefined until the server has said. */
  private remoteShells: ReadonlyMap<string, readonly string[] | null> | undefined;
  readonly sessionChanges = new Listeners<[session: SessionInfo, before: SessionInfo | undefined]>();
  /** Once for each batch of changes. */
  readonly changes = new Listeners();
  /** Rejects if the server will no longer say. */
  ended: Promise<unknown> = Promise.resolve();

  /** With `observed`, it holds only that agent, which runs in tmux. */
  static async open(link: Link, observed?: string): Promise<Roster> {
    const roster = new Roster();
    const streams: Promise<void>[] = [];
    const first = <E>(follow: (onEvent: (event: E) => void) => Subscription, take: (event: E) => void): Promise<void> =>
      new Promise((resolve, reject) => {
        const { done } = follow((event) => {
          take(event);
          roster.changes.emit();
          resolve();
        });
        streams.push(done);
        done.then(resolve, reject);
      });
    const noteAll = (sessions: SessionInfo[]): void => {
      for (const session of sessions) roster.note(session);
    };
    const noteShells = (shells: string[]): void => {
      roster.shells = new Set(shells);
    };
    await Promise.all(
      observed
        ? [first((on) => link.follow('tmux.watch', () => ({ session: observed }), on), noteAll)]
        : [
            first((on) => link.follow('sessions.watch', () => ({}), on), noteAll),
            first((on) => link.follow('shells.watch', () => ({}), on), noteShells),
          ],
    );
    if (!observed) {
      roster.followRemoteShells(link);
      roster.followObserved(link);
    }
    roster.ended = Promise.race(streams);
    return roster;
  }

  /** One on a host that is away is taken to be still there. */
  hasShell(id: string): boolean {
    const remote = remoteShellOf(id);
    if (!remote) return this.shells.has(id);
    const shells = this.remoteShells ? this.remoteShells.get(remote.host) : null;
    return shells === null || shells?.includes(remote.pane) === true;
  }

  /** The host of a shell, if that is away. */
  awayHostOf(shell: string): string | undefined {
    const host = remoteShellOf(shell)?.host;
    return host !== undefined && this.remoteShells?.get(host) === null ? host : undefined;
  }

  note(session: SessionInfo): void {
    const before = this.sessions.get(session.id);
    this.sessions.set(session.id, session);
    this.sessionChanges.emit(session, before);
  }

  /** For a reply that may overtake, or trail, the stream's word on the same session. */
  noteIfNew(session: SessionInfo): void {
    if (this.sessions.has(session.id)) return;
    this.note(session);
    this.changes.emit();
  }

  /** The Claude Code that a person has started in a shell or a plain pane. */
  observedIn(pane: string): SessionInfo | undefined {
    return this.observed.find(({ observed }) => observed?.in === 'cockpit' && observed.pane === pane);
  }

  /** An older server refuses this. One that has ended stays, as closed, for whatever still shows it. */
  private followObserved(link: Link): void {
    link.follow(
      'observed.watch',
      () => ({}),
      (running) => {
        const ended = this.observed.filter(({ id }) => !running.some((each) => each.id === id));
        this.observed = running;
        for (const session of running)
          if (!isDeepStrictEqual(session, this.sessions.get(session.id))) this.note(session);
        for (const session of ended)
          this.note({ ...session, desired: 'closed', status: 'exited', pid: null, unread: false });
        this.changes.emit();
      },
    );
  }

  /** An older server refuses this, and has no such shells. */
  private followRemoteShells(link: Link): void {
    link.follow(
      'remote.watchShells',
      () => ({}),
      (hosts) => {
        this.remoteShells = new Map(hosts.map(({ host, shells }) => [host, shells]));
        this.changes.emit();
      },
    );
  }
}
