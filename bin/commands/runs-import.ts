import { importLog } from '../../src/mux/runs/import.ts';
import { sourceName } from '../../src/replay/log-error.ts';
import { withLink } from '../io/link.ts';
import { print, warn } from '../io/output.ts';
import type { importSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ file }: Args<typeof importSpec>): Promise<void> {
  const run = await withLink({}, (link) => importLog(link, file, print));
  if (run?.state === 'incomplete') warn(`${sourceName(file)} is stored as an incomplete run. ${run.ending}`);
}
