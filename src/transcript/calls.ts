import type { ChatItem, ToolItem } from './items.ts';

/** Every call, with those of subagents. */
export function* callsIn(items: readonly ChatItem[]): Generator<ToolItem> {
  for (const item of items) {
    if (item.kind !== 'tool') continue;
    yield item;
    yield* callsIn(item.items ?? []);
  }
}
