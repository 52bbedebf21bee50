import { Presence } from '../protocol/api/hosts.ts';
import type { SessionHistory } from '../protocol/api/intent.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';

const PRESENCE_FIELDS = Object.keys(Presence.properties) as (keyof Presence)[];

/** Only these fields, whatever else the value holds. */
export function presenceOf(session: Presence): Presence {
  return Object.fromEntries(
    PRESENCE_FIELDS.filter((field) => field in session).map((field) => [field, session[field]]),
  ) as Presence;
}

interface HostView {
  readonly host: string;
  readonly isUp: boolean;
  readonly presence: Presence | undefined;
}

/** Another host's session: what is wanted of it comes from this side's log, and what it is doing from its host. */
export function asSeenFromHere(logged: SessionInfo, { host, isUp, presence }: HostView): SessionInfo {
  const note = logged.note ?? presence?.note ?? null;
  return { ...logged, ...(presence && presenceOf(presence)), note, host, away: !isUp };
}

/** Refusals and authors are never synced, and only a session's own host knows why it is or is not running. */
export function mergeStories(here: SessionHistory, there: SessionHistory): SessionHistory {
  const creation = there.events.find(({ action, author }) => action === 'create' && author);
  const events = here.events.map((event) => (event.action === 'create' && creation) || event);
  for (const event of there.events.filter((each) => each !== creation && (each.refused !== null || each.author))) {
    events.splice(events.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
  }
  return { ...here, events, now: there.now };
}
