import { randomUUID } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const RECORDINGS = fileURLToPath(new URL('../../fixtures/transcripts/', import.meta.url));
const ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=toolu_|msg_)\w+/g;

export function withFreshIds(log: string): string {
  const fresh = new Map<string, string>();
  return log.replace(ID, (id) => {
    if (!fresh.has(id)) fresh.set(id, randomUUID());
    return fresh.get(id) ?? id;
  });
}

/** Appends the recordings, over and over, until the file has grown by so many bytes. */
export function writeLog(path: string, bytes: number): string {
  const names = readdirSync(RECORDINGS).filter((name) => /^(?!agent-).*\.jsonl$/.test(name));
  const sample = names.map((name) => readFileSync(join(RECORDINGS, name), 'utf8')).join('');
  for (let written = 0; written < bytes; written += Buffer.byteLength(sample))
    appendFileSync(path, withFreshIds(sample));
  return path;
}
