import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { noticeOf, type StatusNotice } from '../../ui/status.ts';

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

/** More than this at once would bury a desktop, so they become one. */
const MAX_NOTICES = 5;

export function noticesOf(sessions: readonly SessionInfo[]): StatusNotice[] {
  const notices = sessions.flatMap((session) => noticeOf(session) ?? []);
  if (notices.length <= MAX_NOTICES) return notices;
  return [{ title: `${notices.length} sessions`, body: notices.map(({ title }) => title).join(', ') }];
}
