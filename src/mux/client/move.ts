import { CockpitError, messageOf } from '../base/errors.ts';
import type { MovePlan, MoveProgress } from '../protocol/api/moves.ts';
import { folderQuestion, moveQuestion, progressOf } from '../protocol/move-words.ts';
import { askText } from '../ui/modals/ask-text.ts';
import { confirm } from '../ui/modals/confirm.ts';
import { pick } from '../ui/modals/pick.ts';
import { situationOf } from '../ui/status.ts';
import type { Workspace } from './workspace.ts';

const HERE = 'here';

/** Asks where to, unless `to` says, and then whether; the move's progress goes to the status line. */
export async function askToMove(workspace: Workspace, id: string, to?: string, folder?: string): Promise<void> {
  const { link } = workspace;
  const host = to ?? (await chooseHost(workspace, id));
  if (host === null) return;
  let cwd = folder;
  const makePlan = (): Promise<MovePlan> => workspace.holdingInput(link.call('move.plan', { session: id, host, cwd }));
  workspace.flash(`Checking ${host}…`);
  let plan = await makePlan();
  if (plan.landing?.isGuess) {
    const answer = await askText(workspace, {
      title: `Where on ${host}?`,
      about: folderQuestion(plan, host),
      initial: plan.landing.folder,
      verb: 'go on',
    });
    if (!answer) return;
    cwd = answer.text.trim();
    plan = await makePlan();
  }

  const { session, token, isBusy } = plan;
  const choices = isBusy
    ? ([
        ['y', 'after its turn'],
        ['i', 'interrupt it'],
      ] as const)
    : ([['y', 'yes']] as const);
  const choice = plan.landing
    ? await confirm(workspace, {
        title: moveQuestion(plan, host),
        lines: [situationOf(session), ...plan.lines],
        choices,
      })
    : 'y';
  if (choice === null) return;
  const request = { session: session.id, host, cwd, token, answer: 'y', interrupt: choice === 'i' };
  let isRepeat = false;
  // Its confirmation is spent, so after a break it is for the person to repeat it.
  const params = (): typeof request => {
    if (isRepeat) throw new CockpitError('move-cut', 'The connection was lost; move it again to finish');
    isRepeat = true;
    return request;
  };
  const tell = (progress: MoveProgress): void =>
    workspace.flash(progressOf(progress, session.name, host), progress.step !== 'done' || progress.problem !== null);
  await link.follow('move.run', params, tell).done.catch((error) => workspace.flash(messageOf(error), true));
}

async function chooseHost(workspace: Workspace, id: string): Promise<string | null> {
  const session = workspace.sessions.get(id);
  const added = await workspace.holdingInput(workspace.link.call('hosts.list', {}));
  const options = [
    ...(session?.local === false ? [{ value: HERE, label: HERE, detail: workspace.host ?? 'this machine' }] : []),
    ...added
      .filter(({ host }) => session?.local !== false || host !== session.host)
      .map(({ host, connected }) => ({ value: host, label: host, detail: connected ? '' : 'away' })),
  ];
  if (options.length === 0)
    throw new CockpitError('no-host', 'There is no other host; add one with "cockpit host add HOST"');
  return options.length === 1
    ? (options[0]?.value ?? null)
    : pick(workspace, `Move ${session?.name ?? 'it'} to`, options);
}
