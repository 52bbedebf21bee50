import type { ChatChange, ChatItem } from '../../transcript/items.ts';
import { READ_BYTES } from './store.ts';

/** A card is sent whole, and must fit in a frame. */
const MAX_CARD_BYTES = 24 * 1024 * 1024;

/** An item as a reader gets it. `bytes` is the size of the events that went into it. */
export function outgoing(item: ChatItem, bytes: number, cursor: string): ChatItem {
  const stamped = withCursor(item, cursor);
  if (bytes <= MAX_CARD_BYTES / 2 || stamped.kind !== 'tool' || !stamped.items) return stamped;
  let room = MAX_CARD_BYTES;
  const lastLeftOut = stamped.items.findLastIndex((nested) => {
    room -= Buffer.byteLength(JSON.stringify(nested));
    return room < 0;
  });
  if (lastLeftOut < 0) return stamped;
  const text = `${lastLeftOut + 1} earlier items are only in the export`;
  const marker: ChatItem = { kind: 'marker', id: `${item.id}/earlier`, text, cursor };
  return { ...stamped, items: [marker, ...stamped.items.slice(lastLeftOut + 1)] };
}

/** A subagent's items come and go with their card, so they share its cursor. */
function withCursor(item: ChatItem, cursor: string): ChatItem {
  if (item.kind !== 'tool' || !item.items) return { ...item, cursor };
  return { ...item, cursor, items: item.items.map((nested) => withCursor(nested, cursor)) };
}

export function* inBatches(changes: Iterable<[ChatChange, number]>): Generator<ChatChange[]> {
  let batch: ChatChange[] = [];
  let total = 0;
  for (const [change, bytes] of changes) {
    if (batch.length > 0 && total + bytes > READ_BYTES) {
      yield batch;
      batch = [];
      total = 0;
    }
    batch.push(change);
    total += bytes;
  }
  if (batch.length > 0) yield batch;
}
