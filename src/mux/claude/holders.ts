import { processEntry } from '../host/process-table.ts';
import { readStatusFile, statusFilePath, statusFilePids } from './files.ts';
import { readObject } from './json.ts';

/** SIGKILL leaves a status file behind, and another program may have the pid by now. */
function ownsStatusFile(configDir: string, pid: number): boolean {
  const file = readObject(statusFilePath(configDir, pid));
  const process = file && processEntry(pid);
  return process ? (file.procStart ?? process.started) === process.started : false;
}

/** The pids of the living Claude Codes that are in a conversation. */
export function holdersOf(configDir: string, conversation: string): number[] {
  return statusFilePids(configDir).filter(
    (pid) => readStatusFile(configDir, pid)?.sessionId === conversation && ownsStatusFile(configDir, pid),
  );
}
