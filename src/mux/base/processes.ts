import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Names the pane that a process runs in. */
export const PANE_VARIABLE = 'COCKPIT_PANE';

/** What the name of a server, keeper or runner starts with, in a list of processes. */
export const DAEMON_TITLE = 'cockpit-';

/** The built file of one of cockpit's own programs: `cockpit` itself, or a daemon. */
export function processPath(name: string): string {
  const fromSource = import.meta.url.endsWith('.ts');
  return fileURLToPath(new URL(fromSource ? `../../../dist/${name}.js` : `./${name}.js`, import.meta.url));
}

/** Starts a process that belongs to no terminal, pane or folder, and outlives this one. The caller must close its `stderr`. */
export function startDetached(
  name: string,
  env: NodeJS.ProcessEnv,
  { nodeOptions = [], args = [] }: { nodeOptions?: readonly string[]; args?: readonly string[] } = {},
): ChildProcess {
  const child = spawn(process.execPath, [...nodeOptions, processPath(name), ...args], {
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...env, [PANE_VARIABLE]: undefined },
  });
  child.unref();
  return child;
}

/** Returns whether the process was there. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
