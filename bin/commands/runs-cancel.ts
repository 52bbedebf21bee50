import { withServer } from '../io/connect.ts';
import { fail } from '../io/output.ts';
import type { cancelSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ runs, host }: Args<typeof cancelSpec>): Promise<void> {
  // All at once, or a queued one would start in the place of the one before it.
  await withServer({ host }, (server) =>
    Promise.all(runs.map((run) => server.call('runs.cancel', { run }).catch(fail))),
  );
}
