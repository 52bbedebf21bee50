import { join } from 'node:path';
import type { RunStore } from '../../replay/runs/store.ts';
import { makePrivateFolder, type Paths } from '../base/paths.ts';

/** Opens each store when it is first wanted. A URL names a PostgreSQL; null is this host's LevelDB. */
export class Stores {
  // By the whole URL, so that a caller with the wrong password gets nothing from one that had the right one.
  private readonly opened = new Map<string | null, Promise<RunStore>>();

  constructor(private readonly paths: Paths) {}

  open(url: string | null): Promise<RunStore> {
    const known = this.opened.get(url);
    if (known) return known;
    const opening = this.load(url);
    this.opened.set(url, opening);
    opening.catch(() => this.opened.delete(url));
    return opening;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.opened.values()].map(async (store) => (await store).close()));
  }

  private async load(url: string | null): Promise<RunStore> {
    if (url !== null) return (await import('../../replay/runs/postgres-store.ts')).openPostgresStore(url);
    const folder = join(this.paths.state, 'runs', 'level');
    makePrivateFolder(folder);
    return (await import('./checked-level-store.ts')).openCheckedLevelStore(folder);
  }
}
