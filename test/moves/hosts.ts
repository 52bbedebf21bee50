import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ClaudeSandbox } from '../support/claude.ts';
import type { Network } from '../support/network.ts';
import type { Sandbox } from '../support/sandbox.ts';

export function git(box: Sandbox, cwd: string, ...args: string[]): string {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, env: box.env, encoding: 'utf8', stdio: 'pipe' });
}

/** A laptop with a repository, and a desk that it has added, with a clone of it. */
export async function laptopAndDesk(net: Network) {
  const [laptop, desk] = [
    await net.join('laptop', await ClaudeSandbox.start()),
    await net.join('desk', await ClaudeSandbox.start()),
  ];
  laptop.makeRepository();
  rmSync(desk.project, { recursive: true });
  git(desk, desk.home, 'clone', '-q', laptop.project, desk.project);
  await laptop.ok('host', 'add', 'desk');
  return { laptop, desk };
}

/** Each file's content, or where a link leads, with a star for one that can be run. */
export function filesIn(root: string): Record<string, string> {
  const files: Record<string, string> = {};
  const walk = (folder: string) => {
    for (const name of readdirSync(join(root, folder)).filter((each) => !['.git', '.claude'].includes(each))) {
      const path = join(folder, name);
      const stats = lstatSync(join(root, path));
      if (stats.isDirectory()) walk(path);
      else if (stats.isSymbolicLink()) files[path] = `→ ${readlinkSync(join(root, path))}`;
      else files[path] = `${stats.mode & 0o100 ? '*' : ''}${readFileSync(join(root, path), 'latin1')}`;
    }
  };
  walk('');
  return files;
}

/** The sessions that could run on this host. */
export async function runnable(box: Sandbox) {
  return (await box.sessions()).filter(({ local, desired }) => local && desired !== 'closed');
}
