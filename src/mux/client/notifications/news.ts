import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { nameOf } from '../views/labels.ts';

export interface Notice {
  readonly title: string;
  readonly body: string;
}

/** Whether a change is one to tell the person of: the session has started waiting, or has finished. */
export function isNews(before: SessionInfo | undefined, now: SessionInfo): boolean {
  if (!before || !mayNeedPerson(now)) return false;
  // A slow or broken link skips states. The time alone does not prove that one was skipped, since a server restart resets it.
  const movedOn =
    now.statusSince !== before.statusSince && (now.tokens !== before.tokens || now.lastMessage !== before.lastMessage);
  switch (now.status) {
    case 'waiting':
      return before.status !== 'waiting' || movedOn;
    case 'idle':
      return before.status === 'working' || (movedOn && ['idle', 'waiting'].includes(before.status));
    default:
      return !['exited', 'asleep'].includes(before.status);
  }
}

/** Whether it is in a state that a mark or a notice can be about. */
export function mayNeedPerson(session: SessionInfo): boolean {
  return session.desired === 'warm' && !session.away && ['waiting', 'idle', 'exited'].includes(session.status);
}

function noticeOf(session: SessionInfo): Notice {
  const name = nameOf(session);
  if (session.status === 'waiting') return { title: `${name} needs you`, body: session.note ?? 'It is waiting.' };
  if (session.status === 'idle') {
    if (session.lastTurn?.error) return { title: `${name} failed`, body: session.lastTurn.error };
    return { title: `${name} finished`, body: session.note ?? session.lastMessage ?? session.title ?? 'It is idle.' };
  }
  return { title: `${name} exited`, body: session.note ?? `Exit code ${session.exitCode ?? 'unknown'}.` };
}

/** More than this at once would bury a desktop, so they become one. */
const MAX_NOTICES = 5;

export function noticesOf(sessions: readonly SessionInfo[]): Notice[] {
  const notices = sessions.map(noticeOf);
  if (notices.length <= MAX_NOTICES) return notices;
  return [{ title: `${notices.length} sessions`, body: notices.map(({ title }) => title).join(', ') }];
}
