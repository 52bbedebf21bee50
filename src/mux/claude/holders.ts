import { processEntry } from '../host/process-table.ts';
import { statusFilePath, statusFilePids } from './files.ts';
import { readObject } from './json.ts';

/** The pids of the living Claude Codes that are in a conversation. */
export function holdersOf(configDir: string, conversation: string): number[] {
  return statusFilePids(configDir).filter((pid) => {
    const file = readObject(statusFilePath(configDir, pid));
    const process = file?.sessionId === conversation && processEntry(pid);
    // SIGKILL leaves the file behind, and another program may have the pid by now.
    return process && (file?.procStart ?? process.started) === process.started;
  });
}
