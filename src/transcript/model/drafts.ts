import { type Fields, fieldsOf, isFields, stringOf } from '../records/fields.ts';
import type { Conversation, TextKind } from './conversation.ts';
import type { Card } from './timeline.ts';
import { usageOf } from './usage.ts';

interface Draft {
  readonly kind: 'assistant' | 'thinking';
  text: string;
  card?: Card;
  /** The whole block has come, and later pieces add nothing. */
  isFinal?: boolean;
}

/** The text of one speaker's message while it streams in. Each draft becomes the item of its finished block. */
export class Drafts {
  private readonly blocks = new Map<unknown, Draft>();
  private message: Fields = {};
  private isWhole = false;

  constructor(
    private readonly conversation: Conversation,
    private readonly under: Card | undefined,
  ) {}

  read(event: Fields): void {
    if (event.type === 'message_start') {
      this.discard();
      this.message = fieldsOf(event.message);
    } else if (event.type === 'message_stop') this.isWhole = true;
    else if (event.type === 'message_delta') this.count(event.usage);
    else if (event.type === 'content_block_start') this.blocks.delete(event.index);
    else if (event.type === 'content_block_delta') this.extend(event.index, fieldsOf(event.delta));
  }

  /** The card that a finished block of this kind replaces. */
  claim(kind: TextKind): Card | undefined {
    for (const draft of this.blocks.values()) {
      if (draft.kind !== kind || draft.isFinal || !draft.card) continue;
      draft.isFinal = true;
      return draft.card;
    }
    return undefined;
  }

  /** A message that broke off is sent again from its start, so what was shown of it goes. */
  discard(): void {
    for (const { card, isFinal } of this.isWhole ? [] : this.blocks.values()) {
      if (card && !isFinal) this.conversation.timeline.remove(card);
    }
    this.blocks.clear();
    this.isWhole = false;
  }

  private extend(index: unknown, delta: Fields): void {
    const piece = stringOf(delta.text) ?? stringOf(delta.thinking);
    if (piece === undefined) return;
    const draft = this.blocks.get(index) ?? {
      kind: delta.type === 'thinking_delta' ? 'thinking' : 'assistant',
      text: '',
    };
    this.blocks.set(index, draft);
    if (draft.isFinal) return;
    draft.text += piece;
    if (draft.card || piece.trim() !== '')
      draft.card = this.conversation.say(draft.kind, draft.text, this.under, draft.card);
  }

  private count(usage: unknown): void {
    const id = stringOf(this.message.id);
    if (id && isFields(usage))
      this.conversation.ledger.count(id, usageOf({ ...fieldsOf(this.message.usage), ...usage }));
  }
}
