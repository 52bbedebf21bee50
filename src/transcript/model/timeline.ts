import type { ChatChange, ChatItem } from '../items.ts';
import { printable } from '../text/printable.ts';
import { changesSince, formatCursor, type Position, parseCursor, type Revision, START } from './cursor.ts';

type WithoutCursor<Item> = Item extends unknown ? Omit<Item, 'cursor' | 'items'> : never;
export type Body = WithoutCursor<ChatItem>;

/** An item while it can still change. */
export interface Card {
  body: Body;
  readonly parent: Card | undefined;
  readonly depth: number;
  /** A subagent's items, as the log itself has them. */
  inline?: Card[];
  /** The same from the subagent's own file, which is the fuller account. */
  filed?: readonly ChatItem[];
  /** Only on a top-level card. */
  slot?: Slot;
}

interface Slot {
  readonly card: Card;
  readonly place: number;
  revision: number;
  removed: boolean;
}

/** A top-level item that a line made or changed. */
export interface Touched {
  readonly id: string;
  /** False if the line leaves it as it was, and only bears on what later lines do to it. */
  readonly changed: boolean;
  /** Null if it was taken back. Its cursors are empty. It is built when read, as it stands then. */
  readonly item: ChatItem | null;
}

/** Subagents deeper than this are shown at this depth, so that no log can overflow the stack. */
export const MAX_SUBAGENT_DEPTH = 16;
/** Enough of an item's text to tell one log from another. */
const HASHED_LENGTH = 64;

/** The items of a chat and the numbered changes that made them. It knows nothing of records. */
export class Timeline {
  /** By the id of a top-level item, the cards in it that a later record may still change. */
  private readonly open = new Map<string, Set<Card>>();
  /** Without history: the slots that the present line concerned, though it changed nothing in them. */
  private readonly mentioned = new Set<Slot>();
  /** The slot that each change touched, less the `forgotten` first ones. */
  private log: Slot[] = [];
  private forgotten = 0;
  /** A running hash after each change: a cursor is good only where the same changes led up to it. */
  private readonly hashes = [0];
  /** For each card with a subagent's file, the value of `nested` when that last grew. */
  private readonly filedAt = new Map<Card, number>();
  private nested = 0;

  constructor(readonly keepsHistory: boolean) {}

  /** The number of the last change. */
  get revision(): number {
    return this.forgotten + this.log.length;
  }

  get cursor(): string {
    return this.cursorAt({ place: this.revision, seen: this.revision, nested: this.nested });
  }

  add(body: Body, under?: Card): Card {
    const parent = under && under.depth >= MAX_SUBAGENT_DEPTH ? under.parent : under;
    const card: Card = { body, parent, depth: parent ? parent.depth + 1 : 0 };
    if (parent) {
      parent.inline ??= [];
      parent.inline.push(card);
      this.touch(parent);
    } else this.restore(card);
    return card;
  }

  update(card: Card, body: Body): void {
    card.body = body;
    this.touch(card);
  }

  /** A record bore on the card, and left it as it was. */
  mention(card: Card): void {
    const { slot } = topOf(card);
    if (slot && !this.keepsHistory) this.mentioned.add(slot);
  }

  /** A call with no outcome is open, as is text that is streaming. */
  setOpen(card: Card, isOpen: boolean): void {
    const { id } = topOf(card).body;
    const cards = this.open.get(id) ?? new Set();
    if (isOpen) cards.add(card);
    else cards.delete(card);
    if (cards.size > 0) this.open.set(id, cards);
    else this.open.delete(id);
  }

  isOpen(id: string): boolean {
    return this.open.has(id);
  }

  remove(card: Card): void {
    const siblings = card.parent?.inline;
    if (siblings?.includes(card)) siblings.splice(siblings.lastIndexOf(card), 1);
    this.touch(card);
    if (card.slot) card.slot.removed = true;
  }

  /** Puts a top-level card at the end. */
  restore(card: Card): void {
    card.slot = { card, place: this.revision + 1, revision: 0, removed: false };
    this.touch(card);
  }

  /** Removes the items that were added after one change and up to another, and returns them. */
  removeBetween(revision: number, last: number): Card[] {
    const slots = this.slotsAfter(revision).filter(
      ({ place, removed }) => place > revision && place <= last && !removed,
    );
    const inOrder = slots.sort((a, b) => a.place - b.place).map(({ card }) => card);
    for (const card of inOrder) this.remove(card);
    return inOrder;
  }

  /** Subagents' files grow in an order that a second reading cannot repeat, so they are counted apart. */
  file(card: Card, items: readonly ChatItem[], nested: number): void {
    card.filed = items;
    this.nested = nested;
    this.filedAt.set(topOf(card), nested);
  }

  items(): ChatItem[] {
    return this.changesFrom(START).filter(isItem);
  }

  changesAfter(cursor: string): ChatChange[] {
    const from = parseCursor(cursor);
    const isGood =
      from && from.nested <= this.nested && from.seen <= this.revision && from.tag === this.tagAt(from.seen);
    return isGood ? this.changesFrom(from) : [{ kind: 'reset', cursor: this.cursorAt(START) }, ...this.items()];
  }

  /** The items that changed since the last call, in their order. The timeline then lets go of them. */
  drain(): Touched[] {
    const slots = [...new Set([...this.log, ...this.mentioned])].sort((a, b) => a.place - b.place);
    const touched = slots.map((slot) => new TouchedSlot(slot, slot.revision > this.forgotten));
    this.forgotten = this.revision;
    this.log = [];
    if (this.mentioned.size > 0) this.mentioned.clear();
    return touched;
  }

  private changesFrom(from: Position): ChatChange[] {
    const grown = [...this.filedAt].flatMap(([{ slot }, at]) =>
      at > from.nested && slot && !slot.removed ? [slot] : [],
    );
    const slots = new Set([...this.slotsAfter(from.place), ...grown]);
    const alsoChanged = { places: new Set(grown.map(({ place }) => place)), nested: this.nested };
    return changesSince([...slots].map(revisionOf), from, (at) => this.cursorAt(at), alsoChanged);
  }

  private slotsAfter(revision: number): Slot[] {
    const start = Math.max(revision, this.forgotten);
    return this.log.slice(start - this.forgotten).filter((slot, index) => slot.revision === start + index + 1);
  }

  private touch(card: Card): void {
    const { slot, body } = topOf(card);
    if (!slot || slot.removed) return;
    this.log.push(slot);
    slot.revision = this.revision;
    if (!this.keepsHistory) return;
    const isNew = slot.place === slot.revision;
    this.hashes.push(hash(this.hashes.at(-1) ?? 0, isNew ? body.id + body.text.slice(0, HASHED_LENGTH) : body.id));
  }

  private cursorAt(position: Position): string {
    return formatCursor(this.tagAt(position.seen), position);
  }

  private tagAt(revision: number): string {
    return (this.hashes[revision] ?? 0).toString(36);
  }
}

export function isItem(change: ChatChange): change is ChatItem {
  return change.kind !== 'remove' && change.kind !== 'reset';
}

function topOf(card: Card): Card {
  return card.parent ? topOf(card.parent) : card;
}

class TouchedSlot implements Touched {
  readonly id: string;

  constructor(
    private readonly slot: Slot,
    readonly changed: boolean,
  ) {
    this.id = slot.card.body.id;
  }

  get item(): ChatItem | null {
    return revisionOf(this.slot).item;
  }
}

function revisionOf({ card, place, revision, removed }: Slot): Revision {
  return { id: card.body.id, place, revision, item: removed ? null : itemOf(card) };
}

/** Text is cleaned here, on the way out, because streamed text may be cut inside an escape or a surrogate pair. */
function itemOf({ body, inline, filed }: Card): ChatItem {
  const item = { ...body, text: cleaned(body.text), cursor: '' };
  const items = filed?.length ? [...filed] : inline?.map(itemOf);
  return item.kind === 'tool' && items?.length ? { ...item, items } : item;
}

/** Line separators stay, since they part words; each output has its own way with them. */
function cleaned(text: string): string {
  return text.replace(/[^\u2028\u2029]+/g, printable);
}

/** FNV-1a, continued from `seed`. */
function hash(seed: number, text: string): number {
  let value = seed ^ 0x811c9dc5;
  for (let at = 0; at < text.length; at += 1) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  return value >>> 2;
}
