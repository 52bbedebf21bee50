import { statfsSync, watch } from 'node:fs';
import { nearestExisting } from '../../transcript/follow/path-watcher.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import type { Paths } from '../base/paths.ts';
import { type Finding, fault, ok, warning } from './finding.ts';

const MEGABYTE = 1024 * 1024;
/** Too little for the stores to open. */
const FULL_BYTES = MEGABYTE;
/** A few long transcripts. */
const LOW_BYTES = 100 * MEGABYTE;

export function checkDisk({ state }: Paths): Finding {
  const { bavail, bsize, files, ffree } = statfsSync(nearestExisting(state));
  const free = bavail * bsize;
  const remedy = 'Make room: without it, panes go on, but nothing can be recorded and no server can start.';
  if (files > 0 && ffree === 0) return fault('Disk', `the disk that holds ${state} is out of inodes`, remedy);
  if (free < FULL_BYTES) return fault('Disk', `the disk that holds ${state} is full`, remedy);
  const detail = `${Math.floor(free / MEGABYTE).toLocaleString('en')} MB free`;
  return free < LOW_BYTES ? warning('Disk', detail, remedy) : ok('Disk', detail);
}

/** The limits are the user's, so this process meets the same ones as the server. */
export function checkWatches({ state }: Paths): Finding {
  try {
    watch(nearestExisting(state)).close();
    return ok('Watches', 'changes to files are noticed at once');
  } catch (error) {
    const polls = 'so cockpit polls files instead, and chats lag a little';
    const limit = hasCode(error, 'ENOSPC') ? 'watches' : hasCode(error, 'EMFILE') && 'instances';
    if (!limit || process.platform !== 'linux') {
      return warning('Watches', `${messageOf(error)}, ${polls}`, 'Close programs that watch many files.');
    }
    const remedy = `Raise fs.inotify.max_user_${limit} with sysctl, or close programs that watch many files.`;
    return warning('Watches', `no inotify ${limit} are left, ${polls}`, remedy);
  }
}
