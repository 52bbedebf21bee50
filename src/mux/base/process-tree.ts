import { setTimeout as sleep } from 'node:timers/promises';
import { commandLineOf, type ProcessEntry, processEntry, processTable } from './process-table.ts';
import { DAEMON_TITLE, signalProcess } from './processes.ts';

/** Claude Code needs about 30 ms to write out its turn and end its tools; a loaded machine needs more. */
const GRACE_MS = 3000;
const POLL_MS = 15;
const CLAUDE_DAEMON = /^(?:(?! -).)*claude\S* daemon run\b/;

/** Tells a process from a later one that reuses its pid. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: string;
}

export function processIdentity(pid: number): ProcessIdentity {
  return { pid, started: processEntry(pid)?.started ?? '' };
}

export function isRunning(identity: ProcessIdentity | undefined): identity is ProcessIdentity {
  return identity !== undefined && processEntry(identity.pid)?.started === identity.started;
}

/** A process, its descendants, and the orphans that are still in its terminal session; the process first. */
export function processTree(root: number, table: readonly ProcessEntry[] = processTable()): ProcessEntry[] {
  const tree = new Set(table.filter(({ pid }) => pid === root));
  for (const entry of table) if (entry.leader === root) tree.add(entry);
  for (const member of tree)
    for (const entry of table) if (entry.parent === member.pid && !isDaemon(entry)) tree.add(entry);
  return [...tree];
}

/** A daemon of cockpit's or of Claude Code's. A command in a pane may have started it, but it serves every pane. */
export function isDaemon({ name, pid, leader }: ProcessEntry): boolean {
  return leader === pid && (name.startsWith(DAEMON_TITLE) || CLAUDE_DAEMON.test(commandLineOf(pid)));
}

/** A process's id, then its parent's, and so on up. */
export function ancestryOf(pid: number): number[] {
  const pids: number[] = [];
  for (let entry = processEntry(pid); entry && !pids.includes(entry.pid); entry = processEntry(entry.parent)) {
    pids.push(entry.pid);
  }
  return pids;
}

/**
 * Asks the root alone first, so that it can save its work and end its own children; then all that are left; then kills.
 * The tree is noted beforehand, because a child in a session of its own cannot be traced once its parent has gone.
 */
export async function endProcessTree(root: number, first: NodeJS.Signals = 'SIGTERM'): Promise<void> {
  let tree = processTree(root);
  await signalAndWait(
    tree.filter(({ pid }) => pid === root),
    first,
  );
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    const table = processTable();
    const roots = [root, ...tree.filter(isRunning).map(({ pid }) => pid)];
    tree = [...new Set(roots.flatMap((pid) => processTree(pid, table)))];
    if (tree.length === 0) return;
    await signalAndWait(tree, signal);
  }
}

async function signalAndWait(entries: readonly ProcessEntry[], signal: NodeJS.Signals): Promise<void> {
  for (const { pid } of entries) if (signalProcess(pid, signal)) signalProcess(pid, 'SIGCONT');
  const deadline = performance.now() + GRACE_MS;
  while (entries.some(isRunning) && performance.now() < deadline) await sleep(POLL_MS);
}
