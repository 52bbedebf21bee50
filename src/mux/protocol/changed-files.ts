import type { ChangedFile } from './api/changes.ts';

/** The same for as long as a file's change is. */
export function versionKey({ version, path }: ChangedFile): string {
  return `${version} ${path}`;
}
