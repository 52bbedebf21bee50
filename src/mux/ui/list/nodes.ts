import type { ChatItem } from '../../../transcript/items.ts';

export interface ListNode {
  item: ChatItem;
  previous: ListNode | undefined;
  next: ListNode | undefined;
}

export type Direction = 'previous' | 'next';

/** Items in order. Linked, so that no change and no step costs more in a long chat than in a short one. */
export class ListNodes {
  first: ListNode | undefined;
  last: ListNode | undefined;
  private readonly byId = new Map<string, ListNode>();

  get size(): number {
    return this.byId.size;
  }

  get(id: string): ListNode | undefined {
    return this.byId.get(id);
  }

  append(item: ChatItem): void {
    const node: ListNode = { item, previous: this.last, next: undefined };
    if (this.last) this.last.next = node;
    else this.first = node;
    this.last = node;
    this.byId.set(item.id, node);
  }

  prepend(item: ChatItem): void {
    const node: ListNode = { item, previous: undefined, next: this.first };
    if (this.first) this.first.previous = node;
    else this.last = node;
    this.first = node;
    this.byId.set(item.id, node);
  }

  remove({ item, previous, next }: ListNode): void {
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

/** The node itself, then those beyond it. */
export function* walk(start: ListNode | undefined, direction: Direction): Generator<ListNode> {
  for (let node = start; node; node = node[direction]) yield node;
}
