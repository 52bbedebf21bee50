import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LogError, STDIN, unreadable } from '../log-error.ts';
import { checkLog } from './check-log.ts';
import { sumDrift } from './findings.ts';
import type { CheckReport, FileReport } from './report.ts';

export interface CheckProgress {
  readonly path: string;
  readonly bytes: number;
  /** Less than `bytes` where a pipe is read, whose size is not known. */
  readonly totalBytes: number;
}

export interface CheckPathsOptions {
  /** Makes warnings fail too. */
  readonly strict?: boolean;
  readonly onProgress?: (progress: CheckProgress) => void;
  /** Called for each file that could not be checked. It is in the report too, with an error. */
  readonly onRefusal?: (error: LogError) => void;
}

/** Validates files and the logs under folders. Rejects with a `LogError` for a path that is missing or holds no log. */
export async function checkPaths(paths: readonly string[], options: CheckPathsOptions = {}): Promise<CheckReport> {
  const groups = await Promise.all(
    [...new Set(paths)].map(async (path) => ({ path, candidates: await findLogs(path) })),
  );
  const totalBytes = groups.flatMap(({ candidates }) => candidates).reduce((sum, { bytes }) => sum + bytes, 0);
  const files: FileReport[] = [];
  let bytes = 0;
  for (const group of groups) {
    let hasLog = false;
    for (const candidate of group.candidates) {
      const file = await checkCandidate(candidate, options, (count) => {
        bytes += count;
        options.onProgress?.({ path: candidate.path, bytes, totalBytes });
      });
      if (file) files.push(file);
      hasLog ||= file !== undefined && (file.format !== 'unknown' || file.errors > 0);
    }
    if (!hasLog) throw new LogError('no-logs', group.path, 'there is no transcript or stream-json log in this folder');
  }
  return { files, drift: sumDrift(files.flatMap(({ drift }) => drift)), ok: files.every(({ ok }) => ok) };
}

/** Folders hold other JSON too: a `.json` that is no log is skipped, and such a `.jsonl` gets a warning. */
async function checkCandidate(
  { path, found }: Candidate,
  { strict = false, onRefusal }: CheckPathsOptions,
  onBytes: (count: number) => void,
): Promise<FileReport | undefined> {
  try {
    const file = await checkLog(path, { strict, onBytes });
    return found === 'json' && file.records === 0 ? undefined : file;
  } catch (error) {
    if (!(error instanceof LogError)) throw error;
    const isOtherJson = error.code === 'not-a-log' && found !== 'named';
    if (isOtherJson && found === 'json') return undefined;
    if (!isOtherJson) onRefusal?.(error);
    const message = `Not checked: ${error.reason.replace(/\.?$/, '.')}`;
    return {
      path,
      format: 'unknown',
      records: 0,
      problems: [{ line: 1, severity: isOtherJson ? 'warning' : 'error', code: error.code, message }],
      errors: isOtherJson ? 0 : 1,
      warnings: isOtherJson ? 1 : 0,
      drift: [],
      ok: isOtherJson && !strict,
    };
  }
}

interface Candidate {
  readonly path: string;
  readonly bytes: number;
  /** How it came to be checked: given by name, or found in a folder with the extension of a log or of any JSON. */
  readonly found: 'named' | 'log' | 'json';
}

const EXTENSION = /\.(?:(jsonl|ndjson)|json)$/i;
const SKIPPED_FOLDERS: ReadonlySet<string> = new Set(['.git', 'node_modules']);

/** The file itself, or the files under a folder that may be logs, in order of name. Links to folders are not followed. */
async function findLogs(path: string): Promise<Candidate[]> {
  if (path === STDIN) return [{ path, bytes: 0, found: 'named' }];
  const stats = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  return stats.isDirectory() ? walk(path, []) : [{ path, bytes: stats.size, found: 'named' }];
}

async function walk(folder: string, candidates: Candidate[]): Promise<Candidate[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(unreadable(folder, error)),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    const extension = EXTENSION.exec(entry.name);
    if (entry.isDirectory()) {
      if (!SKIPPED_FOLDERS.has(entry.name)) await walk(path, candidates);
    } else if (extension) {
      const stats = await stat(path).catch(() => undefined);
      if (stats?.isFile()) candidates.push({ path, bytes: stats.size, found: extension[1] ? 'log' : 'json' });
    }
  }
  return candidates;
}
