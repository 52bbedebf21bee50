import type { ChatItem } from '../../../transcript/items.ts';

export interface Entry {
  item: ChatItem;
  previous: Entry | undefined;
  next: Entry | undefined;
}

export type Direction = 'previous' | 'next';

/** Items in order. Linked, so that no change and no step costs more in a long chat than in a short one. */
export class Entries {
  first: Entry | undefined;
  last: Entry | undefined;
  private readonly byId = new Map<string, Entry>();

  get size(): number {
    return this.byId.size;
  }

  get(id: string): Entry | undefined {
    return this.byId.get(id);
  }

  append(item: ChatItem): void {
    const entry: Entry = { item, previous: this.last, next: undefined };
    if (this.last) this.last.next = entry;
    else this.first = entry;
    this.last = entry;
    this.byId.set(item.id, entry);
  }

  prepend(item: ChatItem): void {
    const entry: Entry = { item, previous: undefined, next: this.first };
    if (this.first) this.first.previous = entry;
    else this.last = entry;
    this.first = entry;
    this.byId.set(item.id, entry);
  }

  remove({ item, previous, next }: Entry): void {
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    this.byId.delete(item.id);
  }

  clear(): void {
    this.first = this.last = undefined;
    this.byId.clear();
  }
}

/** The entry itself, then those beyond it. */
export function* walk(start: Entry | undefined, direction: Direction): Generator<Entry> {
  for (let entry = start; entry; entry = entry[direction]) yield entry;
}
