import type { ChatItem } from '../../../transcript/items.ts';
import type { RenderOptions, Row } from '../../../transcript/render/context.ts';
import { canFold, needsGap, renderRows } from '../../../transcript/render/item.ts';
import { lookKey } from './colouring.ts';
import type { Entry } from './entries.ts';

/** How a list's items look. */
export interface Presenter {
  rows(item: ChatItem, width: number, options: RenderOptions): Row[];
  needsGap(previous: ChatItem | undefined, item: ChatItem, options: RenderOptions): boolean;
  canFold(item: ChatItem): boolean;
}

export const CHAT: Presenter = { rows: renderRows, needsGap, canFold };

/** What the selection can rest on: an item, a subagent's item, or a block of code or output in either. */
export interface Stop {
  readonly item: ChatItem;
  readonly code: Row['code'];
  readonly first: number;
  last: number;
}

export interface Layout {
  readonly rows: readonly Row[];
  readonly stops: readonly Stop[];
}

/** Several screens of one-line items, so that scrolling back and forth draws nothing twice. */
const KEPT = 400;

function stopsOf(outer: ChatItem, rows: readonly Row[]): Stop[] {
  const own: Stop = { item: outer, code: undefined, first: 0, last: rows.length - 1 };
  const stops = new Map<object, Stop>([[outer, own]]);
  for (const [index, { nested, code }] of rows.entries()) {
    for (const part of [nested, code]) {
      if (!part) continue;
      const stop = stops.get(part);
      if (stop) stop.last = index;
      else
        stops.set(part, { item: nested ?? outer, code: part === code ? code : undefined, first: index, last: index });
    }
  }
  return [...stops.values()];
}

/** Renders an entry when it is first asked for, and knows what is unfolded. */
export class Layouts {
  private readonly kept = new Map<ChatItem, Layout>();
  private readonly opened = new Set<string>();
  /** Unfolded only for as long as a search has its match in them. */
  private revealed = new Set<string>();
  private everythingOpen = false;
  private key = '';
  private width = 80;
  private options: RenderOptions = {};

  constructor(readonly presenter: Presenter) {}

  readonly isOpen = (item: ChatItem): boolean =>
    !this.presenter.canFold(item) || this.revealed.has(item.id) || this.opened.has(item.id) !== this.everythingOpen;

  prepare(width: number, options: RenderOptions): void {
    const key = lookKey(width, options);
    if (key !== this.key) this.kept.clear();
    [this.key, this.width, this.options] = [key, width, { ...options, isOpen: this.isOpen }];
  }

  of({ item }: Entry): Layout {
    let layout = this.kept.get(item);
    if (!layout) {
      const rows = this.presenter.rows(item, this.width, this.options);
      layout = { rows, stops: stopsOf(item, rows) };
    }
    this.kept.delete(item);
    this.kept.set(item, layout);
    if (this.kept.size > KEPT) this.forget(this.kept.keys().next().value as ChatItem);
    return layout;
  }

  /** The blank row ahead of an entry, where it has one, is its row -1. */
  firstRow({ previous, item }: Entry): number {
    return this.presenter.needsGap(previous?.item, item, this.options) ? -1 : 0;
  }

  lastRow(entry: Entry): number {
    return this.of(entry).rows.length - 1;
  }

  forget(item: ChatItem): void {
    this.kept.delete(item);
  }

  toggle(entry: Entry, item: ChatItem): void {
    const open = !this.isOpen(item);
    this.revealed.delete(item.id);
    if (open === this.everythingOpen) this.opened.delete(item.id);
    else this.opened.add(item.id);
    this.forget(entry.item);
  }

  toggleAll(): void {
    this.everythingOpen = !this.everythingOpen;
    this.opened.clear();
    this.revealed.clear();
    this.kept.clear();
  }

  /** `path` leads from an outer item down through its subagents. */
  reveal(path: readonly ChatItem[]): void {
    const before = this.revealed;
    this.revealed = new Set(path.map((item) => item.id));
    for (const item of this.kept.keys()) if (before.has(item.id) || this.revealed.has(item.id)) this.forget(item);
  }
}
