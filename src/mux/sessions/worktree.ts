import { randomBytes } from 'node:crypto';
import { usageError } from '../base/errors.ts';
import type { Environment } from '../claude/launch/environment.ts';
import { checkBase, commitOf } from '../git/branches.ts';
import { type Checkout, findCheckout } from '../git/checkout.ts';
import { git } from '../git/git.ts';
import { addWorktree, copyUncommitted, removeWorktree } from '../git/worktrees.ts';

const MAX_STEM_LENGTH = 40;

export interface NewWorktree {
  /** For Claude Code's `--worktree`. */
  readonly name: string;
  /** Where to start Claude Code: never in another worktree, which may be removed first. */
  readonly cwd: string;
  /** Takes back what has been made, for a session that could not be created after all. */
  undo(): Promise<void>;
}

interface WorktreeOptions {
  /** The name of the session. */
  readonly session: string;
  readonly base: string | undefined;
  /** It starts as a copy of the folder's working tree, with its uncommitted work. */
  readonly isCopy: boolean;
  readonly env: Environment;
}

/** Claude Code makes a worktree by itself, hooks and settings and all, unless it has to start from somewhere else. */
export async function prepareWorktree(
  cwd: string,
  { session, base, isCopy, env }: WorktreeOptions,
): Promise<NewWorktree> {
  const checkout = repositoryOf(cwd);
  const name = worktreeName(session);
  await checkBase(checkout.root, base ?? 'HEAD');
  if (base === undefined && !isCopy && !checkout.isLinked) return { name, cwd, undo: async () => {} };
  // Claude Code's own default is the remote's default branch, or else HEAD.
  const usual = (!isCopy && (await commitOf(cwd, 'origin/HEAD'))) || (await git(cwd, ['rev-parse', 'HEAD']));
  const path = await addWorktree(checkout, name, base ?? usual, { baseEnv: env });
  const undo = (): Promise<void> => removeWorktree(repositoryOf(path));
  if (isCopy) await copyUncommitted(checkout.root, path).catch((error) => undo().then(() => Promise.reject(error)));
  return { name, cwd: checkout.isLinked && findCheckout(checkout.mainRoot) ? checkout.mainRoot : cwd, undo };
}

function repositoryOf(cwd: string): Checkout {
  const checkout = findCheckout(cwd);
  if (!checkout) throw usageError('no-repository', `--worktree needs a git repository; ${cwd} is in none`);
  return checkout;
}

/** It names a folder and a branch. Worktrees outlive sessions, so one that reuses a name must not get the old one. */
export function worktreeName(session: string): string {
  const stem = session.match(/[A-Za-z0-9_]+/g)?.join('-') ?? 'session';
  return `${stem.slice(0, MAX_STEM_LENGTH)}-${randomBytes(2).toString('hex')}`;
}
