import { type Fields, fieldsOf, isFields, stringOf } from '../records/fields.ts';
import type { Conversation, TextKind } from './conversation.ts';
import type { Card } from './timeline.ts';
import { usageOf } from './usage.ts';

/** The text of one speaker's message while it streams in. Each draft becomes the item of its finished block. */
export class Drafts {
  /** By the index of the block. */
  private readonly cards = new Map<unknown, Card>();
  /** Drafts of a message that came to its end, which stay even if no finished block follows. */
  private readonly whole = new WeakSet<Card>();
  private message: Fields = {};

  constructor(
    private readonly conversation: Conversation,
    private readonly under: Card | undefined,
  ) {}

  read(event: Fields): void {
    if (event.type === 'content_block_delta') this.extend(event.index, fieldsOf(event.delta));
    else if (event.type === 'message_delta') this.count(event.usage);
    else if (event.type === 'message_start') {
      this.close('retried');
      this.message = fieldsOf(event.message);
    } else if (event.type === 'message_stop') {
      for (const card of this.cards.values()) {
        this.whole.add(card);
        this.conversation.timeline.mention(card);
      }
    }
  }

  /** The card that a finished block of this kind replaces. */
  claim(kind: TextKind): Card | undefined {
    for (const [index, card] of this.cards) {
      if (card.body.kind !== kind) continue;
      this.cards.delete(index);
      this.conversation.timeline.setOpen(card, false);
      return card;
    }
    return undefined;
  }

  /** A message that broke off is sent again from its start, so what was shown of it goes. */
  close(why: 'retried' | 'over'): void {
    const { timeline } = this.conversation;
    for (const card of this.cards.values()) {
      timeline.setOpen(card, false);
      if (why === 'retried' && !this.whole.has(card)) timeline.remove(card);
      else timeline.mention(card);
    }
    this.cards.clear();
  }

  private extend(index: unknown, delta: Fields): void {
    const piece = stringOf(delta.text) ?? stringOf(delta.thinking);
    const draft = this.cards.get(index);
    if (piece === undefined || (!draft && piece.trim() === '')) return;
    const kind = delta.type === 'thinking_delta' ? 'thinking' : 'assistant';
    const card = this.conversation.say(kind, draft ? draft.body.text + piece : piece.trimStart(), this.under, draft);
    this.cards.set(index, card);
    this.conversation.timeline.setOpen(card, true);
  }

  private count(usage: unknown): void {
    const id = stringOf(this.message.id);
    if (!id || !isFields(usage)) return;
    this.conversation.ledger.count(id, usageOf({ ...fieldsOf(this.message.usage), ...usage }));
  }
}
