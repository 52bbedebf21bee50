import { messageOf } from '../base/errors.ts';
import type { DecisionAction, DecisionOutcome } from '../protocol/api/intent.ts';
import { questionFor, reportOf } from '../protocol/decisions.ts';
import { findWork } from '../protocol/finishing.ts';
import { confirm } from '../ui/modals/confirm.ts';
import { situationOf } from '../ui/status.ts';
import { finishWorktree } from './finish-worktree.ts';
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
    if (action === 'close' || action === 'done') {
      // The client's own view knows the status of other hosts' sessions, which the log does not.
      const about = challenge.sessions.map((session) => workspace.sessions.get(session.id) ?? session);
      const found = await workspace.holdingInput(Promise.all(about.map((session) => findWork(link, session))));
      const lines = about.flatMap((session, at) => [situationOf(session), ...(found[at]?.lines ?? [])]);
      const question = {
        title: questionFor(action, about),
        lines: [...lines, ...(about.length === 1 ? [CLOSING] : [])],
        mustType,
      };
      const [session, work] = [about[0], found[0]?.work];
      if (about.length === 1 && session && work?.isWorktree)
        return await finishWorktree(workspace, action, session, work, question);
      if (token !== null) answer = await confirm(workspace, question);
      if (token !== null && answer === null) return false;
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
