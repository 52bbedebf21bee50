import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Static, Type } from '@sinclair/typebox';
import { newerFormat, VersionedFile } from '../base/versioned-file.ts';
import type { Checkout } from '../git/checkout.ts';
import { changedFiles, type TreeRange } from '../git/diff.ts';
import { Snapshots } from '../git/snapshots.ts';
import { type ChangedFile, LineCounts } from '../protocol/api/changes.ts';
import { Nullable } from '../protocol/api/common.ts';
import { type Sighting, Turn, withSighting } from './turns.ts';

const FORMAT = 1;
/** Of each range, to tell which sessions and turns have touched a file. */
const MAX_PATHS = 1000;

const Tally = Type.Object({ files: Type.Integer(), ...LineCounts.properties, paths: Type.Array(Type.String()) });
export type Tally = Static<typeof Tally>;

const Stored = Type.Object({
  start: Type.String(),
  /** The session had already run when the first snapshot was taken. */
  startedLate: Type.Boolean(),
  reviewed: Nullable(Type.String()),
  latest: Type.String(),
  turns: Type.Array(Turn),
  /** By `FROM..TO`: the whole session's, and each turn's. */
  tallies: Type.Record(Type.String(), Tally),
});
export type HistoryState = Readonly<Static<typeof Stored>>;

export const NO_CHANGES: Tally = { files: 0, added: 0, removed: 0, paths: [] };

/** One session's snapshots of one working tree, and which of them begin and end its turns. */
export class SnapshotHistory {
  readonly snapshots: Snapshots;
  /** Undefined before the first snapshot. */
  state: HistoryState | undefined;
  private readonly file: VersionedFile<typeof Stored>;

  constructor(sessionFolder: string, checkout: Checkout) {
    const folder = join(sessionFolder, createHash('sha256').update(checkout.root).digest('hex').slice(0, 16));
    this.snapshots = new Snapshots(checkout, folder);
    this.file = new VersionedFile(join(folder, 'history.json'), FORMAT, Stored);
    this.state = this.file.read();
  }

  /** Throws if the folder is a later cockpit's. */
  take(): Promise<string> {
    if (!this.state && this.file.isNewer) throw newerFormat(this.file.path);
    return this.snapshots.take();
  }

  /** `startedLate` counts only for the first. Calls must not overlap. */
  async record(sighting: Sighting, startedLate: boolean): Promise<void> {
    const start = this.state?.start ?? (await this.startFor(sighting));
    const earlier = this.state ?? { start, latest: start, turns: [] };
    const turns = withSighting(earlier.turns, earlier, sighting);
    const tallies: Record<string, Tally> = {};
    for (const range of [{ from: start, to: sighting.tree }, ...turns]) {
      const key = keyOf(range);
      tallies[key] ??= this.state?.tallies[key] ?? tallyOf(await changedFiles(this.snapshots, range));
    }
    this.save({ startedLate, reviewed: null, ...this.state, start, latest: sighting.tree, turns, tallies });
  }

  markReviewed(tree: string): void {
    if (this.state) this.save({ ...this.state, reviewed: tree });
  }

  tally(range: TreeRange): Tally {
    return this.state?.tallies[keyOf(range)] ?? NO_CHANGES;
  }

  /** An agent that has moved into a new worktree in the middle of a turn may have changed it already. */
  private async startFor({ tree, turn, wasBusy }: Sighting): Promise<string> {
    return wasBusy && turn?.calls && this.snapshots.checkout.isLinked ? this.snapshots.treeOf('HEAD') : tree;
  }

  private save(state: HistoryState): void {
    if (isDeepStrictEqual(state, this.state)) return;
    this.state = state;
    this.file.write(state);
  }
}

function keyOf({ from, to }: TreeRange): string {
  return `${from}..${to}`;
}

export function countsOf(files: readonly LineCounts[]): LineCounts {
  const sum = (key: keyof LineCounts): number => files.reduce((total, file) => total + file[key], 0);
  return { added: sum('added'), removed: sum('removed') };
}

function tallyOf(files: readonly ChangedFile[]): Tally {
  const paths = files.slice(0, MAX_PATHS).flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [path, oldPath]));
  return { files: files.length, ...countsOf(files), paths };
}
