import type { SessionInfo } from '../protocol/api/sessions.ts';
import { fullName } from '../protocol/decisions.ts';
import { type Finding, ok, warning } from './finding.ts';

/** A problem reads "what is wrong: what to do". */
export function checkSessions(sessions: readonly SessionInfo[]): Finding[] {
  const findings = sessions.flatMap((session) => {
    const { problem, lastTurn, returned = [], desired } = session;
    const name = fullName(session);
    const [, cause = problem, remedy = 'look at its terminal'] = /^(.*): (.*)$/s.exec(problem ?? '') ?? [];
    const about = (detail: string, todo: string): Finding =>
      warning('Session', `${name}: ${detail}`, `${todo.charAt(0).toUpperCase()}${todo.slice(1)}.`);
    return [
      ...(cause ? [about(cause, remedy)] : []),
      ...(desired === 'warm' && lastTurn?.ok === false
        ? [about(`its last turn failed: ${lastTurn.error}`, 'once the cause is mended, send it a message')]
        : []),
      ...returned.map(({ reason }) => about(`a message was not delivered: ${reason}`, 'open its chat to get it back')),
    ];
  });
  return findings.length > 0 ? findings : [ok('Sessions', 'in step with Claude Code')];
}
