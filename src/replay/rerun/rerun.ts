import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { statsOf } from '../../transcript/follow/file-paths.ts';
import { projectFolderName } from '../../transcript/follow/project-folder.ts';
import { writeConfiguration } from '../api/configuration.ts';
import { startApi } from '../api/server.ts';
import type { FileReport, Problem } from '../check/report.ts';
import { LogError } from '../log-error.ts';
import type { StableOptions } from '../stable/stable.ts';
import { replacer, stabiliser } from '../stable/volatile.ts';
import type { Difference } from './compare.ts';
import { Comparer, NOT_RUN } from './compare.ts';
import { Driver, UUID } from './driver.ts';
import { Headless } from './headless.ts';
import { Playhead } from './playhead.ts';
import { readRecording } from './read-recording.ts';
import type { Recording } from './recording.ts';
import { replaceLog } from './replace-log.ts';
import { Scratch } from './scratch.ts';

export interface RerunOptions extends StableOptions {
  /** The project, as it was when the recording began. It is copied, and never changed. Default: the current folder. */
  readonly cwd?: string;
  /** The program to run. Default: `claude`. */
  readonly claude?: string;
  /** More arguments for it. */
  readonly args?: readonly string[];
  /** Variables for it, besides PATH and the locale. */
  readonly env?: Readonly<Record<string, string>>;
  /** Replaces the log with the new run, if that differs. */
  readonly update?: boolean;
  /** Default: ten minutes. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

const TIMEOUT_MS = 600_000;

/**
 * Plays a log's replies to the real Claude Code, in a scratch copy of the project, and reports the first difference.
 * The recorded commands really run, so give it only logs that you trust. Rejects with a `LogError` if it cannot be read.
 */
export async function rerunLog(path: string, options: RerunOptions = {}): Promise<FileReport> {
  const recording = await readRecording(path);
  const { format, records, turns, calls } = recording;
  const problems: Problem[] = [];
  const warn = (code: string, line: number, message: string): unknown =>
    problems.push({ severity: 'warning', code, line, message });

  if (turns.every(({ replies, shell }) => replies.length === 0 && !shell)) {
    problems.push({
      severity: 'error',
      code: 'no-replies',
      line: 1,
      message: 'It holds no reply of the model, so there is nothing to play back.',
    });
  } else {
    const { differences, isUpdated } = await play(recording, options);
    for (const { code, line, message } of differences)
      problems.push({ severity: isUpdated ? 'warning' : 'error', code, line, message });
    if (isUpdated) warn('updated', 1, 'The log now holds the new run.');
    for (const { name, line } of calls.values())
      if (NOT_RUN.has(name))
        warn('not-compared', line, `${name} needs the network, so it was neither run nor compared.`);
  }
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  return { path, format, records, problems, errors, warnings: problems.length - errors, drift: [], ok: errors === 0 };
}

async function play(
  recording: Recording,
  options: RerunOptions,
): Promise<{ differences: Difference[]; isUpdated: boolean }> {
  const {
    cwd: project = '.',
    claude: program = 'claude',
    masks,
    update = false,
    timeoutMs = TIMEOUT_MS,
    signal,
  } = options;
  const { folders, turns } = recording;
  signal?.throwIfAborted();
  if (!statsOf(join(project, '/'))?.isDirectory()) throw new LogError('unreadable', project, 'there is no such folder');
  const scratch = new Scratch();
  const cleanUps: (() => unknown)[] = [() => scratch.remove()];
  try {
    const cwd = scratch.copy(project, basename(folders.cwd));
    const { home, configDir, temporary } = scratch;
    // Auto mode asks the API about each call, which no recording holds. Plan mode would use it too.
    writeConfiguration(configDir, cwd, { useAutoModeDuringPlan: false });
    const moved = [
      [folders.cwd, cwd],
      [folders.configDir, configDir],
      [folders.home, home],
      [resolve(project), cwd],
      [realpathSync(project), cwd],
      [projectFolderName(folders.cwd), projectFolderName(cwd)],
      ['/tmp', temporary],
    ] as const;
    const playhead = new Playhead(recording, moved);
    const comparer = new Comparer(
      stabiliser(folders, masks),
      stabiliser({ cwd, home, configDir }, masks, [[temporary, '/tmp']]),
    );
    const driver = new Driver({ recording, playhead, comparer, scratch, cwd, goesOn: update });
    const api = await startApi(driver.reply);
    cleanUps.unshift(api.close);

    const conversation = UUID.test(recording.conversation ?? '') ? String(recording.conversation) : randomUUID();
    const model = turns.find((turn) => turn.model)?.model;
    const args = ['--session-id', conversation, ...(model ? [`--model=${model}`] : []), ...(options.args ?? [])];
    const claude = new Headless(program, args, { cwd, env: scratch.environment(api.url, options.env) }, driver);
    const stop = (message: string): void =>
      driver.report({ code: 'timeout', line: driver.line, message, isFinal: true });
    const timer = setTimeout(() => stop(`The rerun has not ended after ${timeoutMs / 1000} s.`), timeoutMs);
    const giveUp = (): void => stop('The rerun was given up.');
    signal?.addEventListener('abort', giveUp);
    await driver.play(claude).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      driver.over.abort();
      return claude.stop();
    });
    signal?.throwIfAborted();

    const { differences, events } = driver;
    const isUpdated = update && differences.length > 0 && !differences.some(({ isFinal }) => isFinal);
    if (isUpdated)
      replaceLog(
        recording,
        { configDir, conversation, events },
        replacer(moved.flatMap(([from, to]) => (from ? [[to, from] as const] : []))),
      );
    return { differences, isUpdated };
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
