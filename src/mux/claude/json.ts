import { readFileSync, renameSync, writeFileSync } from 'node:fs';

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function stringOf(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}

export function parseObject(text: string): JsonObject | null {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

/** Null for a file that is missing or half written, both of which are normal for another program's files. */
export function readObject(path: string): JsonObject | null {
  try {
    return parseObject(readFileSync(path, 'utf8'));
  } catch {
    return null;
  }
}

/** The version of every file in an agent's folder. */
const FORMAT = 1;

/** A reader finds the old object or the new one. With `flush`, so does one after a power cut. */
export function writeObject(path: string, value: object, flush = false): void {
  writeFileSync(`${path}.part`, JSON.stringify({ format: FORMAT, ...value }), { mode: 0o600, flush });
  renameSync(`${path}.part`, path);
}
