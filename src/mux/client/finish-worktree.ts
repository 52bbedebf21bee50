import { randomUUID } from 'node:crypto';
import type { WorkState } from '../protocol/api/finish.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import { fullName, reportOf, wordFor } from '../protocol/decisions.ts';
import { canMerge, describeRemoval, hasUnmergedWork } from '../protocol/finishing.ts';
import { askText } from '../ui/modals/ask-text.ts';
import { type ConfirmOptions, confirm } from '../ui/modals/confirm.ts';
import type { Workspace } from './workspace.ts';

interface Plan {
  readonly merge: string | null;
  readonly remove: boolean;
}

/** Asks what is to become of a session's worktree, and closes the session. Resolves to whether it did. */
export async function finishWorktree(
  workspace: Workspace,
  action: 'close' | 'done',
  session: SessionInfo,
  work: WorkState,
  question: ConfirmOptions,
): Promise<boolean> {
  const { link } = workspace;
  const choices = [
    ['y', 'keep the worktree'] as const,
    ...(canMerge(work) ? [['m', `merge into ${work.target}`] as const] : []),
    ...(work.sharedWith.length === 0 ? [['r', 'remove it'] as const] : []),
  ];
  const choice = await confirm(workspace, { ...question, mustType: null, choices });
  if (choice === null) return false;
  const plan = choice === 'm' ? await planMerge(workspace, session, work) : { merge: null, remove: choice === 'r' };
  if (!plan) return false;

  // Only now, since a challenge would expire while the person writes a message.
  const { token, mustType } = await workspace.holdingInput(
    link.call('finish.challenge', { session: session.id, action }),
  );
  const losesWork = plan.remove && plan.merge === null && hasUnmergedWork(work);
  const typed = losesWork
    ? { title: 'Remove unmerged work?', lines: [describeRemoval(work)], mustType: wordFor([session]) }
    : mustType !== null && { ...question, mustType };
  const answer = typed ? await confirm(workspace, typed) : 'y';
  if (answer === null) return false;
  const request = { session: session.id, action, token, answer, fingerprint: work.fingerprint, ...plan };
  const { outcome, report } = await link.call('finish.decide', request);
  const said = [reportOf(action, { ...outcome, session }), ...report, ...(outcome.problem ? [outcome.problem] : [])];
  workspace.flash(said.join('; '));
  return true;
}

/** Null if the person cancels, or if it cannot be merged. */
async function planMerge(workspace: Workspace, session: SessionInfo, work: WorkState): Promise<Plan | null> {
  const { link } = workspace;
  const obstacle = await workspace.holdingInput(link.call('finish.obstacle', { session: session.id }));
  if (obstacle) {
    const lines = [
      `Nothing was changed, because ${obstacle.cause}.`,
      '',
      `Send this to ${fullName(session)}?`,
      obstacle.job,
    ];
    if (
      await confirm(workspace, {
        title: `Cannot merge into ${work.target}`,
        lines,
        choices: [['y', 'hand it to the agent']],
      })
    ) {
      workspace.showSession(session.id, 'chat');
      await link.callUntilAnswered('agent.send', {
        session: session.id,
        id: randomUUID(),
        text: obstacle.job,
        seen: session.seen,
      });
    }
    return null;
  }
  const title = `Merge into ${work.target}`;
  const canRemove = work.sharedWith.length === 0;
  if (work.uncommitted === 0) {
    const choices = [
      ...(canRemove ? [['y', 'merge, and remove the worktree'] as const] : []),
      ['k', 'merge, and keep it'] as const,
    ];
    const choice = await confirm(workspace, {
      title,
      lines: ['Everything is committed, and it merges cleanly.'],
      choices,
    });
    return choice === null ? null : { merge: '', remove: choice === 'y' };
  }
  const answer = await askText(workspace, {
    title,
    about: 'It merges cleanly. What is left is committed first, with this message:',
    initial: work.message,
    verb: 'merge',
    ...(canRemove && { option: 'then remove the worktree' }),
  });
  return answer && { merge: answer.text, remove: canRemove && answer.hasOption };
}
