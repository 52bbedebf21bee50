import type { ClaudeSandbox } from '../support/claude.ts';
import { Repository } from '../support/repository.ts';

/** With these settings the agent edits and runs commands unasked. */
export const UNASKED = { permissions: { defaultMode: 'acceptEdits', allow: ['Bash'] } };

export function shell(command: string): string {
  return `[call] Bash ${JSON.stringify({ command })}`;
}

/** Starts an agent in a worktree, and resolves to that worktree. */
export async function inWorktree(box: ClaudeSandbox, name: string, ...flags: string[]): Promise<Repository> {
  await box.ok('new', name, '--detach', '--worktree', ...flags);
  await box.reaches(name, 'idle');
  return new Repository(box, (await box.session(name)).cwd);
}
