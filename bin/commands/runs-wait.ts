import { ExitCode } from '../../src/mux/base/errors.ts';
import { isLive } from '../../src/replay/runs/state.ts';
import { Deadline } from '../io/deadline.ts';
import { withLink } from '../io/link.ts';
import { print, printJson } from '../io/output.ts';
import { waitForRun } from '../io/run-result.ts';
import type { waitSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ runs, json, timeout, host }: Args<typeof waitSpec>): Promise<number> {
  const pending = new Set(runs);
  const deadline = new Deadline(
    timeout,
    () => `${[...pending].join(', ')} ${pending.size > 1 ? 'have' : 'has'} not ended after ${timeout} s`,
  );
  return withLink({ host, readOnly: true, signal: deadline.signal }, async (link) => {
    const known = await Promise.all(
      [...pending].map(async (run) => [run, await link.callUntilAnswered('runs.get', { run })] as const),
    );
    if (known.some(([, run]) => isLive(run))) deadline.heard();
    else deadline.cancel();
    const waits = known.map(async ([ref, { id }]) => {
      const result = await waitForRun(link, id);
      pending.delete(ref);
      if (json) printJson(result);
      else print(`${id} ${result.state}`);
      return result.state;
    });
    return (await Promise.all(waits)).every((state) => state === 'succeeded') ? ExitCode.ok : ExitCode.failed;
  });
}
