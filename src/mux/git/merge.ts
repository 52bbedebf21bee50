import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listed } from '../../transcript/render/words.ts';
import { CockpitError } from '../base/errors.ts';
import { withTilde } from '../base/paths.ts';
import type { MergeObstacle } from '../protocol/api/finish.ts';
import { commitOf } from './branches.ts';
import { type Checkout, findCheckout, operationInProgress } from './checkout.ts';
import { askGit, decodePath, type GitOptions, git, runGit, splitAtNul } from './git.ts';
import { Snapshots } from './snapshots.ts';
import { rootWithBranch, uncommittedPaths } from './worktrees.ts';

/** A hook may run the project's tests. */
const HOOK_TIMEOUT_MS = 10 * 60_000;
/** The exit status with which git refuses an option that it does not know. */
const BAD_USAGE = 129;
/** For the trial's commit, which nobody keeps. */
const TRIAL_AUTHOR = ['-c', 'user.name=cockpit', '-c', 'user.email=cockpit@localhost'];

/** What would keep the worktree's work from being merged, found without changing anything. */
export async function mergeObstacle(checkout: Checkout, target: string): Promise<MergeObstacle | null> {
  const catchUp = `commit what is left, merge ${target} into this branch and resolve any conflicts`;
  const operation = operationInProgress(checkout);
  if (operation) {
    return {
      cause: `a ${operation} is in progress in the worktree`,
      job: `Finish the ${operation} that is in progress here.`,
    };
  }
  const targetRoot = await rootWithBranch(checkout.root, target);
  const there = targetRoot === undefined ? null : findCheckout(targetRoot);
  const trouble = there && (await whyNotClean(there));
  if (there && trouble) {
    return {
      cause: `${target} has ${trouble} in ${withTilde(there.root)}`,
      job: `I want this branch merged into ${target}, which has ${trouble} in ${there.root}. Please ${catchUp}. Then tell me how to land it without losing anything there.`,
    };
  }
  const conflicts = await conflictsWith(checkout, target);
  if (conflicts.length === 0) return null;
  return {
    cause: `it conflicts with ${target} in ${listed(conflicts)}`,
    job: `This branch conflicts with ${target} in ${listed(conflicts)}. Please ${catchUp}, so that it merges cleanly.`,
  };
}

async function whyNotClean(checkout: Checkout): Promise<string | null> {
  const operation = operationInProgress(checkout);
  if (operation) return `a ${operation} in progress`;
  const changed = await uncommittedPaths(checkout.root, 'no');
  return changed.length > 0 ? `uncommitted changes to ${listed(changed.map(decodePath))}` : null;
}

/** Merges a snapshot in a scratch object store. */
async function conflictsWith(checkout: Checkout, target: string): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'cockpit-merge-'));
  try {
    const snapshots = new Snapshots(checkout, folder);
    const commitTree = ['commit-tree', '--no-gpg-sign', '-p', 'HEAD', '-m', 'trial', await snapshots.take()];
    const commit = (await snapshots.git([...TRIAL_AUTHOR, ...commitTree])).toString().trim();
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', `refs/heads/${target}`, commit];
    const { status, stdout, stderr } = await runGit(checkout.root, ...snapshots.command(args));
    if (status > 1)
      throw new CockpitError('git-failed', status === BAD_USAGE ? 'merging needs git 2.38 or later' : stderr);
    return splitAtNul(stdout).slice(1).map(decodePath);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Commits what is left and merges it, as the person and with their hooks. If either fails, both are undone. */
export async function commitAndMerge(
  checkout: Checkout,
  target: string,
  message: string,
  baseEnv?: NodeJS.ProcessEnv,
): Promise<void> {
  const { root, gitDir } = checkout;
  const options = { baseEnv, timeoutMs: HOOK_TIMEOUT_MS };
  const [head, index] = [await git(root, ['rev-parse', 'HEAD']), readFileSync(join(gitDir, 'index'))];
  try {
    if ((await uncommittedPaths(root)).length > 0) {
      await git(root, ['add', '--all'], options);
      await git(root, ['commit', '--quiet', '--file=-'], { ...options, input: message });
    }
    await merge(checkout, target, options);
  } catch (error) {
    if ((await commitOf(root, 'HEAD')) !== head) await git(root, ['reset', '--quiet', '--soft', head]);
    writeFileSync(join(gitDir, 'index'), index);
    throw error;
  }
}

async function merge({ root, branch }: Checkout, target: string, options: GitOptions): Promise<void> {
  const commit = await git(root, ['rev-parse', 'HEAD']);
  const message = branch ? `Merge branch '${branch}'` : `Merge commit '${commit}'`;
  const targetRoot = await rootWithBranch(root, target);
  if (targetRoot === undefined) return mergeUnseen(root, `refs/heads/${target}`, commit, message, options);
  // The flags outrank `branch.NAME.mergeOptions`, under which a merge might end without a commit.
  const flags = ['--quiet', '--commit', '--no-squash', '--no-overwrite-ignore', '-m', message];
  await git(targetRoot, ['merge', ...flags, commit], options).catch(async (error) => {
    const gitDir = findCheckout(targetRoot)?.gitDir;
    if (gitDir && existsSync(join(gitDir, 'MERGE_HEAD'))) await git(targetRoot, ['merge', '--abort']);
    throw error;
  });
}

/** Into a branch that no working tree has checked out. */
async function mergeUnseen(
  root: string,
  ref: string,
  commit: string,
  message: string,
  options: GitOptions,
): Promise<void> {
  const before = await git(root, ['rev-parse', ref]);
  const base = await askGit(root, ['merge-base', before, commit]);
  if (base === commit) return;
  const joined = async (): Promise<string> => {
    const tree = await git(root, ['merge-tree', '--write-tree', '--no-messages', before, commit]);
    return git(root, ['commit-tree', '-p', before, '-p', commit, '-m', message, tree], options);
  };
  await git(root, ['update-ref', '-m', message, ref, base === before ? commit : await joined(), before], options);
}
