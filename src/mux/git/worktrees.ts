import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { statsOf } from '../../transcript/follow/file-paths.ts';
import { signalProcess } from '../base/processes.ts';
import { commitOf } from './branches.ts';
import type { Checkout } from './checkout.ts';
import { type GitOptions, git, gitBytes, pathIn, runGit, splitAtNul } from './git.ts';

/** Claude Code's own naming, so that `claude --worktree NAME` takes up a worktree that was made here. */
const FOLDER = '.claude/worktrees';
const BRANCH_PREFIX = 'worktree-';
/** Checking out or deleting a large repository takes minutes. */
const SLOW = { timeoutMs: 10 * 60_000 };

export function worktreePath(mainRoot: string, name: string): string {
  return join(mainRoot, FOLDER, name);
}

/** Resolves to its folder. */
export async function addWorktree(
  checkout: Checkout,
  name: string,
  base: string,
  options: GitOptions,
): Promise<string> {
  const path = worktreePath(checkout.mainRoot, name);
  const args = ['worktree', 'add', '--quiet', '--no-track', '-b', BRANCH_PREFIX + name, '--', path, base];
  await git(checkout.root, args, { ...options, ...SLOW });
  await copyIncluded(checkout.mainRoot, path);
  return path;
}

/** As Claude Code does, copies the ignored files that `.worktreeinclude` names, such as `.env`. */
async function copyIncluded(from: string, to: string): Promise<void> {
  if (!existsSync(join(from, '.worktreeinclude'))) return;
  const matching = async (rule: string): Promise<string[]> =>
    splitAtNul(await gitBytes(from, ['ls-files', '-z', '--others', '--ignored', rule]));
  const ignored = new Set(await matching('--exclude-standard'));
  const included = await matching('--exclude-from=.worktreeinclude');
  copyFiles(
    from,
    to,
    included.filter((path) => ignored.has(path) && !passesLink(to, path)),
  );
}

/** Each changed, deleted or untracked file, as `splitAtNul` gives paths. */
export async function uncommittedPaths(root: string, untracked: 'all' | 'no' = 'all'): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--ignore-submodules=none', `--untracked-files=${untracked}`];
  const paths = splitAtNul(await gitBytes(root, ['status', ...flags])).map((entry) => entry.slice(3));
  return [...new Set(paths)].filter((path) => !path.startsWith(`${FOLDER}/`));
}

/** Differs whenever the commit or any of the files does. */
export async function fingerprintOf(root: string, paths: readonly string[]): Promise<string> {
  const hash = createHash('sha256').update(String(await commitOf(root, 'HEAD')));
  for (const path of paths) {
    const stats = statsOf(pathIn(root, path));
    hash.update(`\0${path}\0${stats?.size} ${stats?.mtimeMs}`);
  }
  return hash.digest('hex');
}

export async function copyUncommitted(from: string, to: string): Promise<void> {
  copyFiles(from, to, await uncommittedPaths(from));
}

/** A file that the source lacks is removed. Removals come first, since a folder may take a file's place. */
function copyFiles(from: string, to: string, paths: readonly string[]): void {
  const files = paths.map((path) => ({ path, stats: statsOf(pathIn(from, path)) }));
  for (const { path, stats } of files) {
    const isSubmodule = stats?.isDirectory() && statsOf(pathIn(to, path))?.isDirectory();
    if (!isSubmodule && statsOf(pathIn(to, path))) rmSync(pathIn(to, path), { recursive: true });
  }
  for (const { path, stats } of files) {
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    mkdirSync(pathIn(to, dirname(path)), { recursive: true });
    if (stats.isFile()) copyFileSync(pathIn(from, path), pathIn(to, path));
    else symlinkSync(readlinkSync(pathIn(from, path), 'buffer'), pathIn(to, path));
  }
}

/** Whether a folder on the way to the path is a link, which could lead anywhere. */
function passesLink(root: string, path: string): boolean {
  const parts = path.split('/');
  return parts
    .slice(1)
    .some((_, depth) => statsOf(pathIn(root, parts.slice(0, depth + 1).join('/')))?.isSymbolicLink());
}

/** Claude Code leaves its lock behind when it is hung up on. Anyone else's lock stays. */
export async function unlockWorktree({ root, gitDir }: Checkout): Promise<void> {
  const file = join(gitDir, 'locked');
  const pid = existsSync(file) && /^claude .*\(pid (\d+)/.exec(readFileSync(file, 'utf8'))?.[1];
  if (pid && !signalProcess(Number(pid), 0)) await git(root, ['worktree', 'unlock', root]);
}

/** Whether the branch was made for the worktree, and so goes with it. */
export function ownsBranch({ branch }: Checkout): boolean {
  return branch?.startsWith(BRANCH_PREFIX) ?? false;
}

/** With all that it holds. Git refuses one that is locked. */
export async function removeWorktree(checkout: Checkout): Promise<void> {
  const { root, mainRoot, branch } = checkout;
  await git(mainRoot, ['worktree', 'remove', '--force', root], SLOW);
  if (branch && ownsBranch(checkout)) await git(mainRoot, ['branch', '--quiet', '-D', branch]);
}

/** For one whose folder has gone, and which git may have only half made. */
export async function forgetWorktree(mainRoot: string, path: string): Promise<void> {
  await runGit(mainRoot, ['worktree', 'remove', '--force', '--force', path]);
  await runGit(mainRoot, ['branch', '--quiet', '-D', BRANCH_PREFIX + basename(path)]);
}

/** The top of the working tree that has the branch checked out, if any has. */
export async function rootWithBranch(root: string, branch: string): Promise<string | undefined> {
  const listing = await git(root, ['worktree', 'list', '--porcelain', '-z']);
  const entry = listing.split('\0\0').find((each) => each.split('\0').includes(`branch refs/heads/${branch}`));
  return entry?.split('\0')[0]?.slice('worktree '.length);
}
