import { type FSWatcher, renameSync, rmSync, statSync, watch, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { CockpitError, messageOf } from './errors.ts';

/** A reader finds the old text or the new. With `flush`, so does one after a power cut. */
export function replaceFile(file: string, text: string | Uint8Array, { flush }: { flush: boolean }): void {
  // Several clients may write one file at once.
  const part = `${file}.${process.pid}.part`;
  try {
    writeFileSync(part, text, { mode: 0o600, flush });
    renameSync(part, file);
  } catch (error) {
    rmSync(part, { force: true });
    throw error;
  }
}

export function writeFailed(file: string, error: unknown): CockpitError {
  const [, cause = messageOf(error)] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return new CockpitError('write-failed', `cannot write ${file}: ${cause}`);
}

const POLL_MS = 250;

/** Calls `onChange` when a folder may have changed, by polling if it cannot be watched. Returns what stops it. */
export function watchFolder(folder: string, onChange: () => void): () => void {
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  const poll = (): void => {
    timer ??= setInterval(onChange, POLL_MS);
  };
  try {
    watcher = watch(folder, onChange).on('error', poll);
  } catch {
    poll();
  }
  return () => {
    watcher?.close();
    clearInterval(timer);
  };
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The folder itself, or the nearest above it that exists. */
export function nearestFolder(path: string): string {
  return isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path));
}
