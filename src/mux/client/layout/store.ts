import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { makePrivateFolder, type Paths } from '../../base/paths.ts';
import { VersionedFile } from '../../base/versioned-file.ts';
import { Grid } from './grid.ts';
import { type Content, contentsOf, holds, isSplit, type Tree } from './tree.ts';
import type { Window, Windows } from './windows.ts';

const FORMAT = 1;
/** The most recently changed are kept. */
const MAX_WINDOWS = 500;

interface Saved {
  readonly current?: string | undefined;
  readonly windows: readonly Window[];
  /** Each window's id with its number. Older files lack it. */
  readonly numbers?: readonly (readonly [string, number])[];
}

/** Keeps layouts between attachments, on the machine where the client runs. A layout is a convenience: losing one is no error. */
export class LayoutStore {
  readonly windows: ReadonlyMap<string, Window>;
  readonly numbers: ReadonlyMap<string, number>;
  readonly current: string | undefined;
  private readonly folder: string;
  private readonly file: VersionedFile<Saved>;
  /** Each window as this client last read or wrote it, so that it overwrites only what it has changed itself. */
  private readonly known = new Map<string, string>();
  private knownCurrent: string | undefined;
  private knownNumbers: Saved['numbers'];

  constructor(paths: Paths, host: string | undefined) {
    this.folder = join(paths.state, 'layouts');
    const name = host === undefined ? 'local.json' : `host-${encodeURIComponent(host)}.json`;
    this.file = new VersionedFile(join(this.folder, name), FORMAT);
    const { windows, current, numbers } = this.read();
    this.numbers = new Map(numbers);
    this.knownNumbers = numbers;
    this.windows = new Map(windows.map((window) => [window.id, window]));
    this.current = this.knownCurrent = current;
    for (const [id, window] of this.windows) this.known.set(id, JSON.stringify(window));
  }

  /** Of a client that opens on the chat, only the numbers are kept. */
  save(windows: Windows): void {
    const { chatFirst } = windows.habits;
    const current = windows.current instanceof Grid ? windows.previous : windows.current;
    const numbers = [...windows.numbers.all];
    const changed = (chatFirst ? [] : windows.list).filter(
      (window) => (window.arranged || window === current) && JSON.stringify(window) !== this.known.get(window.id),
    );
    const hasMoved = !chatFirst && current?.id !== this.knownCurrent;
    if (changed.length === 0 && !hasMoved && isDeepStrictEqual(numbers, this.knownNumbers)) return;
    this.knownNumbers = numbers;
    for (const window of changed) this.known.set(window.id, JSON.stringify(window));
    this.knownCurrent = current?.id;

    const before = this.read();
    const others = before.windows.filter(({ id }) => !changed.some((window) => window.id === id));
    const saved: Saved = {
      current: chatFirst ? before.current : current?.id,
      numbers,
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
      const numbers = saved?.numbers?.filter(([, number]) => Number.isInteger(number) && number >= 0);
      return { ...saved, numbers, windows: saved?.windows.filter(isSound) ?? [] };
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
