import { renameSync, writeFileSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { CockpitError, messageOf } from '../protocol/errors.ts';

/** A reader finds the old text or the new. With `flush`, so does one after a power cut. For one writer at a time. */
export function replaceFile(file: string, text: string, { flush }: { flush: boolean }): void {
  writeFileSync(`${file}.part`, text, { mode: 0o600, flush });
  renameSync(`${file}.part`, file);
}

/** For a file that a person may read. */
export function replaceJson(file: string, value: unknown): void {
  try {
    replaceFile(file, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
  } catch (error) {
    throw writeFailed(file, error);
  }
}

export function writeFailed(file: string, error: unknown): CockpitError {
  const [, cause = messageOf(error)] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return new CockpitError('write-failed', `cannot write ${file}: ${cause}`);
}
