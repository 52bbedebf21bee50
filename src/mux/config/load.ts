import { readFileSync } from 'node:fs';
import { hasCode, messageOf, usageError } from '../base/errors.ts';
import { DEFAULT_CONFIG } from './defaults.ts';
import type { Config } from './schema.ts';

/** The defaults if there is no file. A bad one throws, naming the file, the key and what is allowed. */
export async function loadConfig(file: string): Promise<Config> {
  try {
    const bytes = readFileSync(file);
    // The schema and its validator load only for those who have a file.
    return (await import('./parse.ts')).parseConfig(bytes);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return DEFAULT_CONFIG;
    throw usageError('bad-config', `${file}: ${messageOf(error)}`);
  }
}
