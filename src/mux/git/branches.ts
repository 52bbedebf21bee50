import { usageError } from '../base/errors.ts';
import type { Checkout } from './checkout.ts';
import { askGit } from './git.ts';

/** Enough for a list to complete from. */
const MAX_LISTED = 500;

/** Null if the name stands for no commit, as `HEAD` does before the first. */
export function commitOf(root: string, name: string): Promise<string | null> {
  return askGit(root, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
}

export async function checkBase(root: string, base: string): Promise<void> {
  if (await commitOf(root, base)) return;
  const cause = base === 'HEAD' ? `${root} has no commit yet` : `there is no branch or commit "${base}" in ${root}`;
  throw usageError('bad-base', `cannot make a worktree: ${cause}`);
}

/** Local and remote ones, the latest first. */
export async function listBranches(root: string): Promise<string[]> {
  const options = ['--format=%(refname:short)', '--sort=-committerdate', `--count=${MAX_LISTED}`];
  const names = await askGit(root, ['for-each-ref', ...options, 'refs/heads', 'refs/remotes']);
  return (names ?? '').split('\n').filter((name) => name && !name.endsWith('/HEAD'));
}

/**
 * The local branch that the work here is meant for. For a worktree that is the one that it was made from, or else the
 * one in the main working tree. For the main working tree, it is the repository's default.
 */
export async function targetBranch({ root, mainRoot, isLinked, branch }: Checkout): Promise<string | null> {
  const reflog =
    isLinked && branch ? await askGit(root, ['log', '-g', '--format=%gs', `refs/heads/${branch}`, '--']) : null;
  const origin = /^branch: Created from (?:refs\/heads\/)?(.+)$/m.exec(reflog ?? '')?.[1];
  const remoteDefault = await askGit(root, ['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  const candidates = [
    origin,
    origin?.replace(/^(refs\/remotes\/)?origin\//, ''),
    isLinked && (await askGit(mainRoot, ['symbolic-ref', '--quiet', '--short', 'HEAD'])),
    remoteDefault?.replace(/^origin\//, ''),
    'main',
    'master',
  ];
  for (const name of candidates) {
    if (name && !(isLinked && name === branch) && (await commitOf(root, `refs/heads/${name}`))) return name;
  }
  return null;
}
