import { ExitCode } from '../../src/mux/base/errors.ts';
import { type CheckProgress, checkPaths } from '../../src/replay/check/check-paths.ts';
import { github, junit, pretty, tap } from '../../src/replay/check/report-formats.ts';
import type { LogError } from '../../src/replay/log-error.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { printJson, printLines, useColor, warn } from '../io/output.ts';
import type { checkSpec } from '../specs/replay.ts';
import type { Args } from '../specs/spec.ts';

/** Work shorter than this shows no progress, and longer work shows it this often. */
const PROGRESS_MS = 250;
const ERASE_LINE = '\r\x1b[K';

export async function run({ path, strict, format = 'pretty' }: Args<typeof checkSpec>): Promise<number> {
  const refusals: LogError[] = [];
  const progress = process.stderr.isTTY ? progressLine() : undefined;
  const checking = checkPaths(path, { strict, onProgress: progress?.show, onRefusal: (error) => refusals.push(error) });
  const report = await checking.finally(progress?.erase);
  // Set first, so that it holds when the reader of the report leaves early.
  process.exitCode = refusals.length > 0 ? ExitCode.usage : report.ok ? ExitCode.ok : ExitCode.failed;
  for (const { message } of refusals) warn(message);
  if (format === 'json') printJson(report);
  else if (format !== 'pretty') await printLines({ tap, junit, github }[format](report));
  else if (refusals.length < report.files.length) await printLines(pretty(report, useColor()));
  return process.exitCode;
}

function progressLine(): { show(progress: CheckProgress): void; erase(): void } {
  let shownAt = performance.now();
  return {
    show({ path, bytes, totalBytes }: CheckProgress): void {
      if (performance.now() - shownAt < PROGRESS_MS) return;
      shownAt = performance.now();
      const share = bytes <= totalBytes ? ` (${Math.floor((100 * bytes) / totalBytes)}%)` : '';
      // Wrapping is off for the line, so that a long path cannot leave rows behind.
      process.stderr.write(
        `${ERASE_LINE}\x1b[?7lChecked ${Math.round(bytes / 1e6)} MB${share} ${printableLine(path)}\x1b[?7h`,
      );
    },
    erase: () => void process.stderr.write(ERASE_LINE),
  };
}
