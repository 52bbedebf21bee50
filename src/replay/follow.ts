import { ChatFollower } from '../transcript/follow/follower.ts';
import type { ChatChange } from '../transcript/items.ts';
import { unreadable } from './log-error.ts';

export interface FollowChatOptions {
  /** The cursor of the last change that the caller has. */
  readonly after?: string;
  /** Ends the iteration. */
  readonly signal?: AbortSignal;
}

/**
 * The chat of a log that is being written, or is yet to be: first what it holds, then each change as it comes.
 * A slow caller gets an item's latest state, not every state in between.
 */
export async function* followChat(path: string, { after, signal }: FollowChatOptions = {}): AsyncGenerator<ChatChange> {
  let wake = (): void => {};
  let failure: unknown;
  const follower = new ChatFollower(path, {
    onError(error: unknown): void {
      failure = error;
      wake();
    },
  });
  const onEvent = (): void => wake();
  follower.onChange(onEvent);
  signal?.addEventListener('abort', onEvent);
  try {
    await follower.ready;
    for (let cursor = after; !signal?.aborted; ) {
      if (failure) throw unreadable(path, failure);
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const changes = follower.changesAfter(cursor);
      cursor = follower.cursor;
      yield* changes;
      await woken;
    }
  } finally {
    signal?.removeEventListener('abort', onEvent);
    await follower.close();
  }
}
