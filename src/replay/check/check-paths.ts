import type { Candidate } from '../find-logs.ts';
import { findLogs, isSubagentFile } from '../find-logs.ts';
import { LogError, noLogs } from '../log-error.ts';
import type { CheckOptions } from './check-log.ts';
import { checkLog } from './check-log.ts';
import { sumDrift } from './findings.ts';
import type { CheckReport, FileReport } from './report.ts';

export interface CheckProgress {
  readonly path: string;
  readonly bytes: number;
  /** Less than `bytes` where a pipe is read, whose size is not known. */
  readonly totalBytes: number;
}

export interface CheckPathsOptions extends Omit<CheckOptions, 'onBytes'> {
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
    if (!hasLog) throw noLogs(group.path);
  }
  return { files, drift: sumDrift(files.flatMap(({ drift }) => drift)), ok: files.every(({ ok }) => ok) };
}

/** Folders hold other JSON too: a `.json` that is no log is skipped, and such a `.jsonl` gets a warning. */
async function checkCandidate(
  { path, found }: Candidate,
  { onRefusal, ...options }: CheckPathsOptions,
  onBytes: (count: number) => void,
): Promise<FileReport | undefined> {
  const { strict = false, secrets } = options;
  try {
    // A subagent's calls are judged with its session's.
    const isPart = found !== 'named' && isSubagentFile(path);
    const file = await checkLog(path, isPart ? { strict, secrets, onBytes } : { ...options, onBytes });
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
