import { findDaemon, removedProgram } from '../base/daemon-process.ts';
import { DAEMONS, type Daemon } from '../base/dial.ts';
import { logEntries, logFile } from '../base/log.ts';
import type { Paths } from '../base/paths.ts';
import { outOfFiles, probe } from '../protocol/heartbeat.ts';
import { type Finding, fault, faultFrom, ok, warning } from './finding.ts';

/** An older fault has been lived with, or mended. */
const RECENT_MS = 24 * 60 * 60 * 1000;

const SUBJECTS: Record<Daemon, string> = { server: 'Server', keeper: 'Keeper', runner: 'Runner' };

/** Asks the process itself, so that it needs no server. */
export async function checkDaemon(paths: Paths, daemon: Daemon): Promise<Finding> {
  const subject = SUBJECTS[daemon];
  const found = findDaemon(paths, daemon);
  const error = found && (outOfFiles(paths, daemon) ?? (await probe(paths, daemon)));
  if (error) return faultFrom(subject, error, 'Run "cockpit server restart".');
  // Only the server starts other daemons.
  const node = daemon === 'server' && found && removedProgram(found.pid);
  if (node) return fault(subject, `its Node, ${node}, is no longer installed`, 'Run "cockpit server restart".');
  return ok(subject, found ? `pid ${found.pid}, answers` : 'not running; it starts when it is needed');
}

export function checkLogs(paths: Paths): Finding[] {
  return DAEMONS.flatMap((daemon) => {
    const last = logEntries(paths, daemon).findLast(({ message }) => message.startsWith('uncaught'));
    if (!last || Date.now() - last.at > RECENT_MS) return [];
    const detail = `the ${daemon} met a bug at ${new Date(last.at).toISOString()}: ${last.message.split('\n')[0]}`;
    return warning('Log', detail, `Please report it, with that entry of ${logFile(paths, daemon)}.`);
  });
}
