import { PathWatcher } from '../../transcript/follow/path-watcher.ts';
import { ancestryOf } from '../host/process-tree.ts';
import { readStatusFile, type StatusFile, statusFilePath, statusFilePids } from './files.ts';

/** How often to look for a Claude Code that a wrapper script has started. */
const SEARCH_MS = 500;
/** The keeper and Claude Code each note the start by their own reading of the clock. */
const CLOCK_SLACK_MS = 2000;

/** The status file of the Claude Code in one process, or in the nearest of its descendants. */
export class StatusSource {
  private pid: number;
  private last: StatusFile | null = null;
  private searchedAt = -Infinity;
  private readonly watcher: PathWatcher;

  constructor(
    private readonly configDir: string,
    private readonly process: { readonly pid: number; readonly startedAt?: number },
    onChange: () => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.pid = process.pid;
    this.watcher = new PathWatcher(onChange, onError);
  }

  /** A file that is half written, or has been removed by a process on its way out, reads as it last did. */
  read(): StatusFile | null {
    let file = this.fileOf(this.pid);
    if (!file && performance.now() - this.searchedAt > SEARCH_MS) {
      this.searchedAt = performance.now();
      this.pid = this.search();
      file = this.fileOf(this.pid);
    }
    if (file) this.watcher.aim([statusFilePath(this.configDir, this.pid)]).catch(this.onError);
    this.last = file ?? this.last;
    return this.last;
  }

  close(): Promise<void> {
    return this.watcher.close();
  }

  private fileOf(pid: number): StatusFile | null {
    const file = readStatusFile(this.configDir, pid);
    return file && file.startedAt < (this.process.startedAt ?? 0) - CLOCK_SLACK_MS ? null : file;
  }

  private search(): number {
    const [nearest] = statusFilePids(this.configDir)
      .map((pid) => ({ pid, depth: ancestryOf(pid).indexOf(this.process.pid) }))
      .filter(({ depth }) => depth >= 0)
      .sort((a, b) => a.depth - b.depth);
    return nearest?.pid ?? this.process.pid;
  }
}
