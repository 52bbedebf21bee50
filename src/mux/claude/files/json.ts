import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TSchema } from '@sinclair/typebox';
import { type Fields, isFields } from '../../../transcript/records/fields.ts';
import { VersionedFile } from '../../base/versioned-file.ts';

export function stringOf(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}

export function parseObject(text: string): Fields | null {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : null;
  } catch {
    return null;
  }
}

/** Null for a file that is missing or half written, both of which are normal for another program's files. */
export function readObject(path: string): Fields | null {
  try {
    return parseObject(readFileSync(path, 'utf8'));
  } catch {
    return null;
  }
}

/** The version of every file in an agent's folder. */
const FORMAT = 1;

/** Null for a Claude Code that is only observed, which has no folder. */
export function agentFile<S extends TSchema>(folder: string | null, name: string, schema: S): VersionedFile<S> | null {
  return folder === null ? null : new VersionedFile(join(folder, name), FORMAT, schema);
}
