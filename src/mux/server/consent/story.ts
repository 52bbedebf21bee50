import type { HistoryEvent, SessionHistory } from '../../protocol/api/intent.ts';
import { describeAuthor } from '../../protocol/author.ts';
import { interleaved } from '../../sessions/history.ts';
import type { Audit, AuditEvent } from './audit-log.ts';

const ACTIONS = { allowed: 'allow', denied: 'deny', answered: 'answer' } as const;

/** Adds who started a session, who answered for it, and who stopped its server. */
export function withAudit(story: SessionHistory, { startedBy, answers, events }: Audit): SessionHistory {
  const logged = story.events.map((event) =>
    event.action === 'create' && startedBy
      ? { ...event, author: startedBy, detail: `${event.detail}, started by ${describeAuthor(startedBy)}` }
      : event,
  );
  const answered = answers.map(({ at, verdict, author, subject, inTerminal }) =>
    eventOf(
      { at, action: ACTIONS[verdict], author, refused: null },
      `${inTerminal ? ', in its terminal' : ''}: ${subject}`,
    ),
  );
  const added = [...answered, ...events.map((event) => eventOf(event))].sort((a, b) => a.at - b.at);
  return { ...story, events: interleaved(logged, added) };
}

function eventOf({ at, action, author, refused }: AuditEvent, what = ''): HistoryEvent {
  const detail = `${refused === null ? 'by' : 'asked by'} ${describeAuthor(author)}${what}`;
  return { at, action, device: author.device, actor: null, proof: null, refused, detail, author };
}
