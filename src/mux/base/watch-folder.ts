import { type FSWatcher, watch } from 'node:fs';

const POLL_MS = 250;

/** Hints that a folder may have changed; where the system has no watch to give, at intervals. Returns what stops it. */
export function watchFolder(folder: string, hint: () => void): () => void {
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  const poll = (): void => {
    timer ??= setInterval(hint, POLL_MS);
  };
  try {
    watcher = watch(folder, hint).on('error', poll);
  } catch {
    poll();
  }
  return () => {
    watcher?.close();
    clearInterval(timer);
  };
}
