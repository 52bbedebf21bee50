import { existsSync, readdirSync } from 'node:fs';
import { processEntry } from '../host/process-table.ts';
import { statusFilePath, statusFolder } from './files.ts';
import { readObject } from './json.ts';

/** The pids of the living Claude Codes that are in a conversation. */
export function holdersOf(configDir: string, conversation: string): number[] {
  const folder = statusFolder(configDir);
  const pids = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => /^(\d+)\.json$/.exec(name)?.[1] ?? []);
  return pids.map(Number).filter((pid) => {
    const file = readObject(statusFilePath(configDir, pid));
    const process = file?.sessionId === conversation && processEntry(pid);
    // SIGKILL leaves the file behind, and another program may have the pid by now.
    return process && (file?.procStart ?? process.started) === process.started;
  });
}
