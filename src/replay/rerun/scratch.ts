import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { isInside, statsOf } from '../../transcript/follow/file-paths.ts';
import { environmentFor } from '../api/configuration.ts';
import { LogError } from '../log-error.ts';

/** All else of the caller's environment stays out, and any secret with it. */
const INHERITED = /^(?:PATH|LANG|LC_\w+|TZ|SHELL|USER|LOGNAME)$/;

/** A home, a configuration and a temporary folder that hold nothing of the person's, and go when they are done with. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'cockpit-rerun-')));
  readonly home = join(this.root, 'home');
  readonly configDir = join(this.home, '.claude');
  readonly temporary = join(this.root, 'tmp');

  constructor() {
    for (const folder of [this.home, this.temporary]) mkdirSync(folder);
  }

  /** Copies a project, so that nothing in the copy leads back to it. Returns the copy. */
  copy(project: string, name: string): string {
    const from = realpathSync(project);
    if (isInside(from, homedir()) || isInside(from, this.root)) {
      throw new LogError(
        'unreadable',
        project,
        'it holds your home or the temporary folder, so it is not copied; give the project with --cwd',
      );
    }
    const to = join(this.home, name && name !== '.claude' ? name : 'project');
    copyTree(from, to, from, to);
    // A worktree's `.git` names the repository that it shares, which a commit would change.
    const link = /^gitdir: (.+)/.exec(
      lstatSync(join(to, '.git'), { throwIfNoEntry: false })?.isFile() ? readFileSync(join(to, '.git'), 'utf8') : '',
    )?.[1];
    if (link) ownRepository(resolve(from, link), join(to, '.git'));
    return to;
  }

  environment(url: string, given: Readonly<Record<string, string>> = {}): Record<string, string> {
    const inherited = Object.entries(process.env).filter(
      ([name, value]) => INHERITED.test(name) && value !== undefined,
    );
    return {
      ...(Object.fromEntries(inherited) as Record<string, string>),
      ...given,
      HOME: this.home,
      TMPDIR: this.temporary,
      ...environmentFor(this.configDir, url),
    };
  }

  /** Whether a path is in here, wherever the links on its way lead. */
  holds(path: string): boolean {
    const stats = statsOf(path);
    if (!stats) return dirname(path) !== path && this.holds(dirname(path));
    return existsSync(path) ? isInside(this.root, realpathSync(path)) : false;
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Sockets and pipes are left out, and so are Claude Code's worktrees. A link into the project leads into the copy. */
function copyTree(from: string, to: string, project: string, copy: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
    else if (entry.isDirectory() && !/\/\.(?:claude|git)\/worktrees$/.test(source))
      copyTree(source, target, project, copy);
    else if (entry.isSymbolicLink()) {
      const [text, leadsTo] = [readlinkSync(source), resolve(from, readlinkSync(source))];
      symlinkSync(
        !isInside(project, leadsTo) ? leadsTo : text.startsWith('/') ? join(copy, relative(project, leadsTo)) : text,
        target,
      );
    }
  }
}

function ownRepository(gitDir: string, to: string): void {
  const shared = join(gitDir, 'commondir');
  const common = existsSync(shared) ? resolve(gitDir, readFileSync(shared, 'utf8').trim()) : gitDir;
  rmSync(to);
  copyTree(common, to, common, to);
  for (const name of ['HEAD', 'index'])
    if (existsSync(join(gitDir, name))) copyFileSync(join(gitDir, name), join(to, name));
  const config = join(to, 'config');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^\s*(?:worktree|bare) = .*$/gm, ''));
}
