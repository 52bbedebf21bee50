import { usageError } from '../../src/mux/base/errors.ts';
import { withLink } from '../io/link.ts';
import { printJson, warn } from '../io/output.ts';
import type { eventsSpec } from '../specs/agents.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ after, host }: Args<typeof eventsSpec>): Promise<void> {
  if (after !== undefined && !/^[0-9a-f]{16}$/.test(after))
    throw usageError('usage', `--after takes the cursor of an event, not "${after}"`);
  let cursor = after;
  await withLink(
    { host, readOnly: true },
    (link) =>
      link.follow(
        'events.follow',
        () => ({ after: cursor }),
        (batch) => {
          for (const event of batch.events) {
            if (event.type === 'gap')
              warn('some events after that cursor are no longer kept; "cockpit ls --json" has how things stand');
            printJson(event);
          }
          cursor = batch.cursor;
        },
      ).done,
  );
}
