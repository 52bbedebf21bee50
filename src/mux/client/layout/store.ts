import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder, type Paths } from '../../host/paths.ts';
import { type Content, contentsOf, holds, isSplit, type Tree } from './tree.ts';
import type { Window, Windows } from './windows.ts';

const FORMAT = 1;
/** The most recently changed are kept. */
const MAX_WINDOWS = 500;

interface Saved {
  readonly format: number;
  readonly current?: string | undefined;
  readonly windows: readonly Window[];
}

/** Keeps layouts between attachments, on the machine where the client runs. A layout is a convenience: losing one is no error. */
export class LayoutStore {
  readonly windows: ReadonlyMap<string, Window>;
  readonly current: string | undefined;
  private readonly folder: string;
  private readonly file: string;
  /** Each window as this client last read or wrote it, so that it overwrites only what it has changed itself. */
  private readonly known = new Map<string, string>();
  private knownCurrent: string | undefined;

  constructor(paths: Paths, host: string | undefined) {
    this.folder = join(paths.state, 'layouts');
    this.file = join(this.folder, host === undefined ? 'local.json' : `host-${encodeURIComponent(host)}.json`);
    const { format, windows, current } = this.read();
    this.windows = new Map(format === FORMAT ? windows.map((window) => [window.id, window]) : []);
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

    const before = this.read();
    if (before.format !== FORMAT) return;
    const others = before.windows.filter(({ id }) => !changed.some((window) => window.id === id));
    const saved: Saved = {
      format: FORMAT,
      current: current?.id,
      windows: [...changed, ...others].slice(0, MAX_WINDOWS),
    };
    try {
      makePrivateFolder(this.folder);
      writeFileSync(`${this.file}.${process.pid}`, JSON.stringify(saved), { mode: 0o600 });
      renameSync(`${this.file}.${process.pid}`, this.file);
    } catch {
      // The layout on screen is unharmed.
    }
  }

  private read(): Saved {
    try {
      const saved: Saved = JSON.parse(readFileSync(this.file, 'utf8'));
      if (saved.format > FORMAT) return { format: saved.format, windows: [] };
      return { ...saved, format: FORMAT, windows: saved.windows.filter(isSound) };
    } catch {
      return { format: FORMAT, windows: [] };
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
