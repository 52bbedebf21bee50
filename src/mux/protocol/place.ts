import { withTilde } from '../base/paths.ts';
import type { SessionInfo } from './api/sessions.ts';

/** The folder by which a person knows a session: for one in a worktree, its repository's. */
export function folderOf({ cwd, repository }: SessionInfo): string {
  return repository?.worktree ? repository.root : cwd;
}

/** The same to show, with the branch of a worktree. */
export function placeOf(session: SessionInfo): string {
  const folder = session.local ? withTilde(folderOf(session)) : folderOf(session);
  return session.repository?.worktree ? `${folder} (${session.branch ?? 'detached'})` : folder;
}
