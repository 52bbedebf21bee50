import { join } from 'node:path';
import { makePrivateFolder, type Paths } from '../../host/paths.ts';
import { VersionedFile } from '../../host/versioned-file.ts';
import { type Content, contentsOf, holds, isSplit, type Tree } from './tree.ts';
import type { Window, Windows } from './windows.ts';

const FORMAT = 1;
/** The most recently changed are kept. */
const MAX_WINDOWS = 500;

interface Saved {
  readonly current?: string | undefined;
  readonly windows: readonly Window[];
}

/** Keeps layouts between attachments, on the machine where the client runs. A layout is a convenience: losing one is no error. */
export class LayoutStore {
  readonly windows: ReadonlyMap<string, Window>;
  readonly current: string | undefined;
  private readonly folder: string;
  private readonly file: VersionedFile<Saved>;
  /** Each window as this client last read or wrote it, so that it overwrites only what it has changed itself. */
  private readonly known = new Map<string, string>();
  private knownCurrent: string | undefined;

  constructor(paths: Paths, host: string | undefined) {
    this.folder = join(paths.state, 'layouts');
    const name = host === undefined ? 'local.json' : `host-${encodeURIComponent(host)}.json`;
    this.file = new VersionedFile(join(this.folder, name), FORMAT);
    const { windows, current } = this.read();
    this.windows = new Map(windows.map((window) => [window.id, window]));
    this.current = this.knownCurrent = current;
    for (const [id, window] of this.windows) this.known.set(id, JSON.stringify(window));
  }

  save({ list, current }: Windows): void {
    const changed = list.filter(
      (window) => (window.arranged || window === current) && JSON.stringify(window) !== this.known.get(window.id),
    );
    if (changed.length === 0 && current?.id === this.knownCurrent) return;
    for (const window of changed) this.known.set(window.id, JSON.stringify(window));
    this.knownCurrent = current?.id;

    const others = this.read().windows.filter(({ id }) => !changed.some((window) => window.id === id));
    const saved: Saved = {
      current: current?.id,
      windows: [...changed, ...others].slice(0, MAX_WINDOWS),
    };
    try {
      makePrivateFolder(this.folder);
      this.file.write(saved);
    } catch {
      // The layout on screen is unharmed.
    }
  }

  private read(): Saved {
    try {
      const saved = this.file.read();
      return { ...saved, windows: saved?.windows.filter(isSound) ?? [] };
    } catch {
      return { windows: [] };
    }
  }
}

function isSound({ tree, focus }: Window): boolean {
  const hasShares = (part: Tree): boolean =>
    !isSplit(part) || (Number.isFinite(part.share) && hasShares(part.first) && hasShares(part.second));
  const isContent = ({ kind, id }: Content): boolean =>
    ['terminal', 'chat', 'shell', 'run'].includes(kind) && typeof id === 'string';
  return hasShares(tree) && contentsOf(tree).every(isContent) && holds(tree, focus);
}
