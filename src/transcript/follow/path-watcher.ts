import { existsSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import type { FSWatcher } from 'chokidar';

/** Watches paths that may not exist yet, nor their folders. An event is only a hint to read. */
export class PathWatcher {
  private watcher: FSWatcher | undefined;
  private aimedAt = '';
  private isClosed = false;

  constructor(
    private readonly onEvent: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /**
   * Call again after each event: the watch moves from the nearest folder to the path itself once that exists, because
   * a watched folder is listed again whenever any session in it writes.
   */
  async aim(paths: readonly string[]): Promise<void> {
    const roots = [...new Set(paths.map(nearestExisting))];
    const aim = JSON.stringify([paths, roots]);
    if (aim === this.aimedAt) return;
    this.aimedAt = aim;
    const { watch } = await import('chokidar');
    await this.watcher?.close();
    if (this.isClosed) return;
    const matters = (path: string): boolean => paths.some((wanted) => isWithin(path, wanted) || isWithin(wanted, path));
    this.watcher = watch(roots, { ignoreInitial: true, ignored: (path) => !matters(path) })
      .on('all', this.onEvent)
      // Changes to one file are throttled by 50 ms; these are not.
      .on('raw', this.onEvent)
      // What was written while the watch was being set up raised no event.
      .on('ready', this.onEvent)
      .on('error', this.onError);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.watcher?.close();
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
