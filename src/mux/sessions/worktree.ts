import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { usageError } from '../base/errors.ts';

const MAX_STEM_LENGTH = 40;

export function checkRepository(cwd: string): void {
  for (let folder = cwd; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
    if (folder === dirname(folder))
      throw usageError('no-repository', `--worktree needs a git repository; ${cwd} is in none`);
  }
}

/** It names a folder and a branch. Worktrees outlive sessions, so one that reuses a name must not get the old one. */
export function worktreeName(session: string): string {
  const stem = session.match(/[A-Za-z0-9_]+/g)?.join('-') ?? 'session';
  return `${stem.slice(0, MAX_STEM_LENGTH)}-${randomBytes(2).toString('hex')}`;
}
