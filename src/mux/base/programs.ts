import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** Where a shell in `cwd` would find the program. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd: string = process.cwd()): string | undefined {
  const folders = name.includes('/') ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
