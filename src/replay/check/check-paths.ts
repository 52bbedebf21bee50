import { LogError } from '../log-error.ts';
import { checkLog } from './check-log.ts';
import { type Candidate, findLogs } from './find-logs.ts';
import { sumDrift } from './findings.ts';
import type { CheckReport, FileReport } from './report.ts';

export interface Progress {
  readonly path: string;
  readonly bytes: number;
  /** Less than `bytes` where a pipe is read, whose size is not known. */
  readonly totalBytes: number;
}

export interface CheckPathsOptions {
  /** Makes warnings fail too. */
  readonly strict?: boolean;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears of each file that could not be checked. It is in the report too, with an error. */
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

/** Folders hold other JSON too: a stray `.json` is passed over, and a stray `.jsonl` gets a warning. */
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
    const isStray = error.code === 'not-a-log' && found !== 'named';
    if (isStray && found === 'json') return undefined;
    if (!isStray) onRefusal?.(error);
    const message = `Not checked: ${error.reason.replace(/\.?$/, '.')}`;
    return {
      path,
      format: 'unknown',
      records: 0,
      problems: [{ line: 1, severity: isStray ? 'warning' : 'error', code: error.code, message }],
      errors: isStray ? 0 : 1,
      warnings: isStray ? 1 : 0,
      drift: [],
      ok: isStray && !strict,
    };
  }
}
