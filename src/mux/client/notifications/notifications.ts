import { Listeners } from '../../base/listeners.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { Workspace } from '../workspace.ts';
import { deliver } from './deliver.ts';
import { isNews, mayNeedPerson, noticesOf } from './news.ts';

export interface Notifications {
  /** The sessions that started waiting or finished out of sight, and have not been on screen since. */
  readonly unseen: ReadonlySet<string>;
  /** Returns a function that stops listening. */
  onChange(listener: () => void): () => void;
  /** The id of a session to go to: those that wait, longest first, then the unseen. Repeating it goes round them. */
  nextNeedingPerson(): string | undefined;
  /** For a session that was read somewhere other than in a split. */
  markSeen(sessionId: string): void;
  dispose(): void;
}

/** The request and the last message reach the transcript up to 100 ms after the status changes. */
const SETTLE_MS = 400;

export function watchForNotifications(workspace: Workspace): Notifications {
  const changed = new Listeners();
  const marked = new Set<string>();
  const untold = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let visited: string | undefined;

  function unseen(): ReadonlySet<string> {
    for (const id of marked) if (workspace.isOnScreen(id)) marked.delete(id);
    return marked;
  }

  function tell(): void {
    const still = unseen();
    const notices = noticesOf([...untold].flatMap((id) => (still.has(id) && workspace.sessions.get(id)) || []));
    untold.clear();
    timer = undefined;
    if (notices.length === 0) return;
    workspace.flash(notices.map(({ title, body }) => `${title}: ${body}`).join(' · '));
    deliver(workspace, notices);
  }

  const stop = workspace.onSessionChange((session, before) => {
    if (isNews(before, session) && !workspace.isOnScreen(session.id)) {
      marked.add(session.id);
      untold.add(session.id);
      timer ??= setTimeout(tell, SETTLE_MS);
      changed.emit();
    } else if ((!mayNeedPerson(session) || session.status !== before?.status) && marked.delete(session.id)) {
      changed.emit();
    }
  });

  function nextNeedingPerson(): string | undefined {
    const still = unseen();
    const waits = (session: SessionInfo): boolean => session.status === 'waiting';
    const needing = [...workspace.sessions.values()]
      .filter((session) => mayNeedPerson(session) && (waits(session) || still.has(session.id)))
      .sort((a, b) => Number(waits(b)) - Number(waits(a)) || a.statusSince - b.statusSince)
      .map(({ id }) => id);
    const after = needing.indexOf(visited ?? '') + 1;
    const round = [...needing.slice(after), ...needing.slice(0, after)];
    visited = round.find((id) => !workspace.isOnScreen(id)) ?? round[0];
    return visited;
  }

  return {
    get unseen() {
      return unseen();
    },
    onChange: changed.add,
    nextNeedingPerson,
    markSeen(sessionId) {
      if (marked.delete(sessionId)) changed.emit();
    },
    dispose() {
      stop();
      clearTimeout(timer);
    },
  };
}
