import { CockpitError, messageOf, usageError } from '../base/errors.ts';
import { withTilde } from '../base/paths.ts';
import { targetBranch } from '../git/branches.ts';
import { type Checkout, findCheckout } from '../git/checkout.ts';
import { askGit, decodePath } from '../git/git.ts';
import { commitAndMerge, mergeObstacle } from '../git/merge.ts';
import { fingerprintOf, removeWorktree, uncommittedPaths } from '../git/worktrees.ts';
import type { FinishApi, WorkState } from '../protocol/api/finish.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import { wordFor } from '../protocol/decisions.ts';
import { hasUnmergedWork } from '../protocol/finishing.ts';
import type { Handlers, Params, Result } from '../protocol/method.ts';
import type { Caller } from '../protocol/service.ts';
import type { ConfirmationGate } from './gate.ts';
import { refusal, whyNoPerson } from './person.ts';
import type { Registry } from './registry.ts';

type Decide = FinishApi['finish.decide'];

const EXAMPLES = 3;

/** Closes a session together with its branch and worktree. */
export function finishHandlers(registry: Registry, gate: ConfirmationGate): Handlers<FinishApi, Caller> {
  const sessionOf = async (ref: string): Promise<SessionInfo> => registry.info((await registry.resolve(ref)).id);
  return {
    async 'finish.state'(params) {
      const session = await sessionOf(params.session);
      const checkout = findCheckout(session.cwd);
      return checkout && workIn(registry, session, checkout);
    },
    async 'finish.obstacle'(params) {
      const checkout = worktreeOf(await sessionOf(params.session));
      return mergeObstacle(checkout, requireTarget(await targetBranch(checkout)));
    },
    'finish.challenge': ({ session, action }, caller) => gate.challenge({ action, sessions: [session] }, caller),
    'finish.decide': async (params, caller) => finish(registry, gate, await sessionOf(params.session), params, caller),
  };
}

async function workIn(registry: Registry, session: SessionInfo, checkout: Checkout): Promise<WorkState> {
  const { root, isLinked, branch } = checkout;
  const [paths, target] = await Promise.all([uncommittedPaths(root), targetBranch(checkout)]);
  const elsewhere = target === null ? [`--exclude=${branch}`, '--branches', '--remotes'] : [`refs/heads/${target}`];
  const count =
    target !== null || isLinked
      ? await askGit(root, ['rev-list', '--count', 'HEAD', '--not', ...elsewhere, '--'])
      : null;
  const others = registry.open().map(({ id }) => registry.info(id));
  return {
    root,
    isWorktree: isLinked,
    branch,
    target,
    uncommitted: paths.length,
    examples: paths.slice(0, EXAMPLES).map(decodePath),
    unmerged: Number(count),
    sharedWith: others
      .filter(({ id, local, cwd }) => local && id !== session.id && findCheckout(cwd)?.root === root)
      .map(({ name }) => name),
    message: session.title || session.name,
    fingerprint: await fingerprintOf(root, paths),
  };
}

async function finish(
  registry: Registry,
  gate: ConfirmationGate,
  session: SessionInfo,
  { action, token, answer, fingerprint, merge, remove }: Params<Decide>,
  caller: Caller,
): Promise<Result<Decide>> {
  const checkout = worktreeOf(session);
  const report: string[] = [];
  const [outcome] = await gate.decide({ action, sessions: [session.id], token, answer }, caller, async () => {
    const work = await workIn(registry, session, checkout);
    if (work.fingerprint !== fingerprint)
      throw unchanged('work-changed', `the work of ${session.name} has changed since you were asked`);
    if (remove && work.sharedWith.length > 0)
      throw unchanged('worktree-in-use', `${work.sharedWith[0]} is open in the same worktree`);
    if (!hasUnmergedWork(work)) return;
    if (merge !== null) {
      const env = await registry.session(session.id).environmentOr(caller.hello.env);
      report.push(await mergeWork(checkout, requireTarget(work.target), merge.trim() || work.message, env));
    } else if (remove) requireTypedName(registry, session, answer, caller);
  });
  if (!outcome) throw new Error('a decision has no outcome');
  if (!remove) return { outcome, report };
  try {
    // The agent may have gone on working until its process ended.
    const work = await workIn(registry, session, checkout);
    if (hasUnmergedWork(work) && work.fingerprint !== fingerprint)
      throw new Error('it has changed since you were asked');
    await removeWorktree(checkout);
    return { outcome, report: [...report, 'its worktree is removed'] };
  } catch (error) {
    return {
      outcome: { ...outcome, problem: `the worktree ${withTilde(checkout.root)} is kept: ${messageOf(error)}` },
      report,
    };
  }
}

async function mergeWork(checkout: Checkout, target: string, message: string, env: NodeJS.ProcessEnv): Promise<string> {
  const obstacle = await mergeObstacle(checkout, target);
  if (obstacle) throw unchanged('cannot-merge', `cannot merge: ${obstacle.cause}`);
  await commitAndMerge(checkout, target, message, env).catch((error) => {
    throw unchanged('cannot-merge', `cannot merge: ${messageOf(error)}`);
  });
  return `its work is merged into ${target}`;
}

/** A disposable session is no exception: its work may be a person's all the same. */
function requireTypedName(registry: Registry, session: SessionInfo, answer: string | null, caller: Caller): void {
  const word = wordFor([session]);
  const cause =
    whyNoPerson(caller, registry.services.panes) ??
    (answer?.normalize().trim() === word ? null : 'its name was not typed');
  if (cause)
    throw refusal(`remove the unmerged work of ${session.name}`, cause, `a person can do so by typing ${word}`);
}

function worktreeOf({ name, cwd }: SessionInfo): Checkout {
  const checkout = findCheckout(cwd);
  if (!checkout?.isLinked) throw usageError('no-worktree', `${name} has no worktree of its own`);
  return checkout;
}

function requireTarget(target: string | null): string {
  if (target === null) throw unchanged('cannot-merge', 'cannot merge: the repository has no branch to merge into');
  return target;
}

function unchanged(code: string, cause: string): CockpitError {
  return new CockpitError(code, `${cause}; nothing was changed`);
}
