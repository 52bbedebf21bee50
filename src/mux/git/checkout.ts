// Every listing of a session says where it is, so this reads git's own files and starts no process.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** One working tree of a repository. */
export interface Checkout {
  /** The repository's. */
  readonly name: string;
  readonly root: string;
  /** The top of the repository's main working tree. */
  readonly mainRoot: string;
  /** This working tree's own part of the repository, with its index and HEAD. */
  readonly gitDir: string;
  /** The part that all its working trees share, with the objects and branches. */
  readonly commonDir: string;
  /** Whether it was made by `git worktree add`. */
  readonly isLinked: boolean;
  /** Null for a detached head. */
  readonly branch: string | null;
}

/** The working tree that holds the folder. Null if the folder is missing, or is in none. */
export function findCheckout(folder: string): Checkout | null {
  try {
    for (let root = realpathSync(folder); ; root = dirname(root)) {
      const entry = statSync(join(root, '.git'), { throwIfNoEntry: false });
      if (entry) return checkoutAt(root, entry.isDirectory());
      if (root === dirname(root)) return null;
    }
  } catch {
    return null;
  }
}

function checkoutAt(root: string, hasOwnGitDir: boolean): Checkout {
  const dotGit = join(root, '.git');
  const gitDir = hasOwnGitDir ? dotGit : resolve(root, lineIn(dotGit).replace(/^gitdir: /, ''));
  // A submodule has a `.git` file too, but shares nothing.
  const isLinked = statSync(join(gitDir, 'commondir'), { throwIfNoEntry: false }) !== undefined;
  const commonDir = isLinked ? resolve(gitDir, lineIn(join(gitDir, 'commondir'))) : gitDir;
  const mainRoot = !isLinked ? root : basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
  // With reftable storage, HEAD holds only the placeholder ".invalid".
  const branch = /^ref: refs\/heads\/([^.].*)/.exec(lineIn(join(gitDir, 'HEAD')))?.[1] ?? null;
  return { name: basename(mainRoot, '.git'), root, mainRoot, gitDir, commonDir, isLinked, branch };
}

function lineIn(file: string): string {
  return readFileSync(file, 'utf8').replace(/\r?\n$/, '');
}

const recent = new Map<string, Checkout | null>();

/** As `findCheckout`, but looked up once in a turn of the event loop: thousands of closed sessions share a few folders. */
export function cachedCheckout(folder: string): Checkout | null {
  if (recent.size === 0) setImmediate(() => recent.clear());
  if (!recent.has(folder)) recent.set(folder, findCheckout(folder));
  return recent.get(folder) ?? null;
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};

/** Such as `rebase`, if one has been begun there and not finished. */
export function operationInProgress({ gitDir }: Checkout): string | undefined {
  return Object.entries(OPERATIONS).find(([file]) => statSync(join(gitDir, file), { throwIfNoEntry: false }))?.[1];
}
