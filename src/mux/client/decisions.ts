import { messageOf } from '../base/errors.ts';
import type { DecisionAction, DecisionOutcome } from '../protocol/api/intent.ts';
import { isClosing, questionFor, reportOf } from '../protocol/decisions.ts';
import { confirm } from '../ui/modals/confirm.ts';
import { situationOf } from '../ui/status.ts';
import type { Workspace } from './workspace.ts';

const CLOSING = 'Closing ends its processes. The chat stays readable, and it can be reopened.';

/**
 * Acts on a key that a person pressed: a park or a reopen at once, a close after a confirmation. What comes of it,
 * a refusal too, goes to the status line. Resolves to whether it was carried out.
 */
export async function decide(
  workspace: Workspace,
  action: DecisionAction,
  sessionIds: readonly string[],
): Promise<boolean> {
  const { link } = workspace;
  const sessions = [...sessionIds];
  const shown = sessions.flatMap((id) => workspace.sessions.get(id) ?? []);
  if (sessions.length === 0) return false;
  try {
    const seen = shown.flatMap((session) => session.seen);
    const { token, mustType, ...challenge } = await link.call('intent.challenge', { action, sessions, seen });
    let answer: string | null = null;
    if (isClosing(action) && token !== null) {
      // The client's own view knows the status of other hosts' sessions, which the log does not.
      const about = challenge.sessions.map((session) => workspace.sessions.get(session.id) ?? session);
      const lines = [...about.map(situationOf), ...(about.length === 1 ? [CLOSING] : [])];
      answer = await confirm(workspace, { title: questionFor(action, about), lines, mustType });
      if (answer === null) return false;
    }
    const outcomes = await link.call('intent.decide', { action, sessions, token, answer });
    workspace.flash(summarise(action, outcomes));
    return outcomes.every(({ problem }) => problem === null);
  } catch (error) {
    workspace.flash(messageOf(error));
    return false;
  }
}

function summarise(action: DecisionAction, outcomes: readonly DecisionOutcome[]): string {
  const problems = outcomes.flatMap(({ problem }) => problem ?? []);
  return (problems.length > 0 ? problems : outcomes.map((outcome) => reportOf(action, outcome))).join(', ');
}
