import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { counted } from '../../transcript/render/words.ts';
import { CockpitError } from '../base/errors.ts';
import { makePrivateFolder } from '../base/paths.ts';
import type { Checkout } from './checkout.ts';
import { askGit, type GitOptions, gitBytes, pathIn, splitAtNul } from './git.ts';

/** Of a larger file, a snapshot holds only its size and time. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** More than this in one snapshot is a folder of dependencies or data that nobody has told git to ignore. */
const MAX_FILES = 20_000;
const MAX_BYTES = 500 * 1024 * 1024;

/** Each of these would otherwise run a program of the user's, write into their repository, or refuse a file. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
  'core.safecrlf=false',
  'core.fsync=none',
  'core.looseCompression=1',
  'index.skipHash=true',
].flatMap((setting) => ['-c', setting]);

/**
 * Records what a working tree holds, as git trees. They are written with an index and an object store of their own,
 * which borrows the repository's objects, so the repository gains nothing.
 */
export class Snapshots {
  private readonly index: string;
  private readonly queue = pLimit(1);
  /** The tree that the index holds. */
  private latest: string | undefined;

  constructor(
    readonly checkout: Checkout,
    private readonly folder: string,
  ) {
    this.index = join(folder, 'index');
  }

  /** Runs git where it can see the snapshots, and can write only beside them. */
  git(args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
    return gitBytes(this.checkout.root, ...this.command(args, options));
  }

  command(args: readonly string[], options: GitOptions = {}): [args: string[], options: GitOptions] {
    const env = {
      GIT_INDEX_FILE: this.index,
      GIT_OBJECT_DIRECTORY: join(this.folder, 'objects'),
      // In quotes, a path may hold the colon that separates several.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.checkout.commonDir, 'objects')),
      GIT_LITERAL_PATHSPECS: '1',
      ...options.env,
    };
    return [[...SETTINGS, '-c', `lfs.storage=${join(this.folder, 'lfs')}`, ...args], { ...options, env }];
  }

  /** Resolves to the id of a tree with every file that git does not ignore. */
  take(): Promise<string> {
    return this.queue(async () => {
      if (!this.latest) this.prepare();
      const [changed, untracked] = await Promise.all([
        this.git(['diff-files', '-z', '--name-status', '--ignore-submodules=dirty']).then(splitAtNul),
        this.git(['ls-files', '-z', '--others', '--exclude-standard']).then(splitAtNul),
      ]);
      // A name that ends in a slash is another repository, such as a worktree.
      const present = new Set(untracked.filter((path) => !path.endsWith('/')));
      const gone = new Set<string>();
      for (let at = 0; at < changed.length; at += 2) (changed[at] === 'D' ? gone : present).add(changed[at + 1] ?? '');
      if (this.latest && present.size + gone.size === 0) return this.latest;
      this.latest = undefined;
      await this.update(present, gone);
      this.latest = await this.objectId(['write-tree']);
      return this.latest;
    });
  }

  /** The tree of a commit, or the empty tree if there is no such commit. */
  async treeOf(commit: string): Promise<string> {
    const tree = await askGit(this.checkout.root, ['rev-parse', '--quiet', '--verify', `${commit}^{tree}`]);
    return tree ?? this.objectId(['hash-object', '-t', 'tree', '--stdin'], '');
  }

  /** Whether a blob only stands in for a file that is over the limit. */
  isStandIn(blob: string): boolean {
    return existsSync(join(this.folder, 'large', blob));
  }

  private async objectId(args: readonly string[], input?: string): Promise<string> {
    return (await this.git(args, { input })).toString().trim();
  }

  /** The index starts as a copy of the user's, so that only files that differ from it are ever read. */
  private prepare(): void {
    for (const part of ['objects', 'large']) makePrivateFolder(join(this.folder, part));
    // A git that was killed leaves it, and nothing else uses this index.
    rmSync(`${this.index}.lock`, { force: true });
    const theirs = join(this.checkout.gitDir, 'index');
    if (existsSync(this.index) || !existsSync(theirs)) return;
    const { atime, mtime } = statSync(theirs);
    copyFileSync(theirs, this.index);
    // Git trusts what the index says of a file only if the index is the newer of the two.
    utimesSync(this.index, atime, mtime);
  }

  private async update(present: ReadonlySet<string>, gone: ReadonlySet<string>): Promise<void> {
    if (present.size > MAX_FILES) throw tooMuch(counted(MAX_FILES, 'file'));
    const [small, standIns]: [string[], string[]] = [[], []];
    let bytes = 0;
    for (const path of present) {
      const file = readableFile(pathIn(this.checkout.root, path));
      if (!file || gone.has(path)) continue;
      if (file.size > MAX_FILE_BYTES) standIns.push(`100644 ${await this.standIn(file)}\t${path}`);
      else {
        small.push(path);
        bytes += file.size;
      }
    }
    if (bytes > MAX_BYTES) throw tooMuch(`${MAX_BYTES >> 20} MB`);
    const send = async (lines: readonly string[], ...flags: string[]): Promise<unknown> =>
      lines.length > 0 &&
      this.git(['update-index', '-z', ...flags], { input: Buffer.from(`${lines.join('\0')}\0`, 'latin1') });
    await send([...gone], '--force-remove', '--stdin');
    await send(standIns, '--add', '--replace', '--index-info');
    await send(small, '--add', '--remove', '--replace', '--stdin');
  }

  private async standIn({ size, mtimeMs }: FileFacts): Promise<string> {
    const blob = await this.objectId(['hash-object', '-w', '--stdin'], `\0${size} bytes at ${mtimeMs}`);
    writeFileSync(join(this.folder, 'large', blob), '');
    return blob;
  }
}

interface FileFacts {
  readonly size: number;
  readonly mtimeMs: number;
}

/** Git gives up on all the files if one cannot be read, or is a pipe or the like. */
function readableFile(path: Buffer): FileFacts | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isFile()) accessSync(path, constants.R_OK);
    return stats.isFile() || stats.isSymbolicLink() || stats.isDirectory() ? stats : undefined;
  } catch {
    return undefined;
  }
}

function tooMuch(limit: string): CockpitError {
  return new CockpitError(
    'too-many-changes',
    `more than ${limit} are new or changed; add what is generated to .gitignore`,
  );
}
