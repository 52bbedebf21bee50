import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../base/errors.ts';
import type { TimelineBatch } from '../protocol/api/runs.ts';
import type { Link } from '../protocol/link.ts';
import type { Subscription } from '../protocol/method.ts';
import { resubscribe } from '../protocol/resubscribe.ts';

const STORE_RETRY_MS = 500;

export interface Following {
  readonly run: string;
  readonly after?: string | undefined;
  readonly follow: boolean;
  /** The run is known to exist, so a store that is away at the very start is waited for too. */
  readonly patient?: boolean;
  onBatch(batch: TimelineBatch): void;
  /** Called once for each time that the store goes away. */
  onTrouble(cause: string): void;
}

/** A timeline that goes on from its last cursor when the server or the store has been away. */
export function followTimeline(link: Link, following: Following): Subscription {
  let { run, after, patient = false } = following;
  let isTroubled = false;

  function take(batch: TimelineBatch): void {
    run = batch.run.id;
    after = batch.changes.at(-1)?.cursor ?? after;
    patient = following.follow;
    isTroubled = false;
    following.onBatch(batch);
  }

  return resubscribe(
    () => link.follow('runs.timeline', () => ({ run, after, follow: following.follow }), take),
    (error) => {
      if (!patient || !hasCode(error, 'run-store-unavailable')) throw error;
      if (!isTroubled) following.onTrouble(messageOf(error));
      isTroubled = true;
      return sleep(STORE_RETRY_MS, true);
    },
  );
}
