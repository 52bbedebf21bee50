// What the command line and the attached client both say, and ask, when a session's work is finished.
import { counted, listed } from '../../transcript/render/words.ts';
import { DISCONNECTED, hasCode, messageOf } from '../base/errors.ts';
import type { WorkState } from './api/finish.ts';
import type { CockpitApi } from './api/index.ts';
import type { SessionInfo } from './api/sessions.ts';
import type { Remote } from './method.ts';

export function hasUnmergedWork({ uncommitted, unmerged }: WorkState): boolean {
  return uncommitted + unmerged > 0;
}

export function canMerge(work: WorkState): work is WorkState & { target: string } {
  return work.isWorktree && work.target !== null && hasUnmergedWork(work);
}

function unmergedWork({ uncommitted, examples, unmerged, target }: WorkState): string {
  const files = listed(Array.from({ length: uncommitted }, (_, at) => examples[at] ?? ''));
  return listed([
    ...(uncommitted > 0 ? [`${counted(uncommitted, 'uncommitted file')} (${files})`] : []),
    ...(unmerged > 0 ? [`${counted(unmerged, 'unmerged commit')}${target === null ? '' : ` for ${target}`}`] : []),
  ]);
}

function describeWork(work: WorkState): string[] {
  const place = work.isWorktree ? 'Its worktree' : 'Its folder';
  if (hasUnmergedWork(work)) return [`${place} has ${unmergedWork(work)}.`];
  return work.isWorktree ? [`${place} has nothing uncommitted or unmerged.`] : [];
}

export function describeRemoval(work: WorkState): string {
  return `Removing the worktree deletes ${unmergedWork(work)}, and any files that git ignores. That cannot be undone.`;
}

export interface FoundWork {
  readonly work: WorkState | null;
  /** For the confirmation. */
  readonly lines: readonly string[];
}

/** It never fails: a repository that cannot be read, or a host that is away, must not keep a session from being closed. */
export async function findWork(server: Pick<Remote<CockpitApi>, 'call'>, session: SessionInfo): Promise<FoundWork> {
  const { id, kind, repository, away } = session;
  if (kind !== 'claude' || !repository) return { work: null, lines: [] };
  const unknown = (cause: string): FoundWork => ({
    work: null,
    lines: [`What it has left uncommitted is not known: ${cause}.`],
  });
  if (away) return unknown('its host is away');
  try {
    const work = await server.call('finish.state', { session: id });
    return { work, lines: work ? describeWork(work) : [] };
  } catch (error) {
    return unknown(hasCode(error, DISCONNECTED) ? 'the connection was lost' : messageOf(error));
  }
}
