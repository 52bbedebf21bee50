import type { KeeperEvent } from '../protocol/api/keeper.ts';
import { aborted, type StreamWriter } from '../protocol/method.ts';

/** An event with a key may be replaced by a later one with the same key. */
export type Announce = (event: KeeperEvent, key?: string) => void;

/** Passes events on. While the reader is behind, only the latest with each key waits, so no program can pile them up. */
export async function feedEvents(
  listen: (listener: Announce) => () => void,
  outlet: StreamWriter<KeeperEvent>,
): Promise<void> {
  const waiting = new Map<string, KeeperEvent>();
  const flush = (): void => {
    for (const event of waiting.values()) outlet.emit(event);
    waiting.clear();
  };
  const stop = listen((event, key) => {
    if (key === undefined || outlet.isReady) {
      flush();
      outlet.emit(event);
    } else {
      if (waiting.size === 0) void outlet.ready().then(flush);
      waiting.set(key, event);
    }
  });
  await aborted(outlet.signal);
  stop();
}
