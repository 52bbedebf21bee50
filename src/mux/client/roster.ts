import { Listeners } from '../host/listeners.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Subscription } from '../protocol/method.ts';
import type { Link } from './link.ts';

/** The sessions and shells that the server has, kept up to date. */
export class Roster {
  readonly sessions = new Map<string, SessionInfo>();
  shells: ReadonlySet<string> = new Set();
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
    roster.ended = Promise.race(streams);
    return roster;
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
}
