import { withLink } from '../link.ts';
import type { Args } from '../spec.ts';
import type { timelineSpec } from '../specs/runs.ts';
import { printTimeline } from '../timeline.ts';

export async function run({ run, after, follow, json, host }: Args<typeof timelineSpec>): Promise<void> {
  await withLink({ host }, (link) => printTimeline(link, { run, after, follow, json }));
}
