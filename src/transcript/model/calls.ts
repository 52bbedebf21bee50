import type { ToolResult } from '../items.ts';
import { type Fields, fieldsOf, stringOf } from '../records/fields.ts';
import { detailsOf, isDelegation, resultOf, subjectOf } from '../records/tools.ts';
import type { TaskEnd } from '../records/user-slot.ts';
import { printable, printableLine } from '../text/printable.ts';
import { RecentMap } from './recent-map.ts';
import type { Card, Timeline } from './timeline.ts';

export interface PendingCall {
  /** The `tool_use_id`. */
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
}

/** A call that started a subagent. Its id, once known, names the subagent's file. */
export interface Delegation {
  readonly card: Card;
  agentId?: string;
}

/** Pairs calls with their results by id, in either order, and knows which of them started subagents. */
export class Calls {
  /** By the id of the call. */
  readonly delegations = new Map<string, Delegation>();
  private readonly cards: RecentMap<Card>;
  private readonly early: RecentMap<{ result: ToolResult; agentId: string | undefined }>;
  private readonly callOfAgent: RecentMap<string>;
  private readonly open = new Map<string, PendingCall>();
  /** Cards that were made for a subagent whose call had not come. */
  private readonly standIns = new WeakSet<Card>();

  constructor(
    private readonly timeline: Timeline,
    private readonly limit: number,
  ) {
    this.cards = new RecentMap(limit);
    this.early = new RecentMap(limit);
    this.callOfAgent = new RecentMap(limit);
  }

  get pending(): PendingCall[] {
    return [...this.open.values()];
  }

  cardOf(callId: string): Card | undefined {
    return this.cards.get(callId) ?? this.delegations.get(callId)?.card;
  }

  isMade(callId: string): boolean {
    const card = this.cardOf(callId);
    return card !== undefined && !this.standIns.has(card);
  }

  call(block: Fields, itemId: string, under: Card | undefined): void {
    const callId = stringOf(block.id) ?? itemId;
    const name = printableLine(stringOf(block.name) ?? 'Tool');
    const input = block.input ?? {};
    const body = { id: itemId, kind: 'tool', text: subjectOf(input), name, input, result: null } as const;
    let card = this.cardOf(callId);
    if (card && this.standIns.delete(card)) this.timeline.update(card, { ...body, id: card.body.id });
    else card = this.timeline.add(body, under);
    this.cards.set(callId, card);
    this.remember(this.open, callId, { id: callId, name, input });
    if (isDelegation(name)) this.remember(this.delegations, callId, { card });
    const early = this.early.get(callId);
    this.early.delete(callId);
    if (early) this.settle(callId, early.result, early.agentId);
  }

  answer(block: Fields, record: Fields): void {
    const callId = stringOf(block.tool_use_id);
    if (!callId) return;
    const result = resultOf(block, record);
    const agentId = stringOf(detailsOf(record).agentId);
    if (this.cardOf(callId)) this.settle(callId, result, agentId);
    else this.early.set(callId, { result, agentId });
  }

  /** A stream reports a refusal apart from the call's result, before or after it. */
  deny(callId: string, message: string | undefined): void {
    const body = this.cardOf(callId)?.body;
    if (body?.kind !== 'tool' || body.result?.denied) return;
    this.settle(callId, {
      text: printable(message ?? 'Permission denied'),
      ...body.result,
      isError: true,
      denied: true,
    });
  }

  /** Gives a call that went on in the background its outcome. Returns the call's subject if it did. */
  finish({ callId, agentId, status, summary, report }: TaskEnd): string | undefined {
    const id = callId ?? this.callOfAgent.get(agentId ?? '') ?? '';
    const body = this.cardOf(id)?.body;
    if (body?.kind !== 'tool' || !body.result?.background) return undefined;
    const isError = status !== undefined && status !== 'completed';
    this.settle(id, { text: printable(report ?? summary ?? status ?? ''), isError });
    return body.text;
  }

  /** The card that a subagent's items go under, made now if its call is not in the log. */
  hostOf(callId: string, itemId: string, subject = ''): Card {
    const known = this.cardOf(callId);
    if (known) return known;
    const text = subjectOf({ subject });
    const card = this.timeline.add({ id: itemId, kind: 'tool', text, name: 'Agent', input: {}, result: null });
    this.standIns.add(card);
    this.cards.set(callId, card);
    return card;
  }

  /** Inline subagents name no call: theirs is the open one that has their prompt, or else the first that is free. */
  delegationFor(prompt: string | undefined): Card | undefined {
    const free = this.pending.filter(({ id, name }) => isDelegation(name) && !this.claimed.has(id));
    const call = free.find(({ input }) => stringOf(fieldsOf(input).prompt)?.trim() === prompt) ?? free[0];
    if (!call) return undefined;
    this.claimed.add(call.id);
    return this.cardOf(call.id);
  }

  private readonly claimed = new Set<string>();

  link(callId: string, agentId: string): void {
    const card = this.cardOf(callId);
    if (!card) return;
    this.remember(this.delegations, callId, { card, agentId });
    this.callOfAgent.set(agentId, callId);
  }

  /** The turn is over, so no call of it is waiting any more. */
  abandon(): void {
    this.open.clear();
  }

  private settle(callId: string, result: ToolResult, agentId?: string): void {
    const card = this.cardOf(callId);
    if (card?.body.kind !== 'tool') return;
    this.open.delete(callId);
    if (agentId) this.link(callId, agentId);
    const denied = card.body.result?.denied && result.isError;
    this.timeline.update(card, { ...card.body, result: denied ? { ...result, denied } : result });
  }

  private remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
    map.set(key, value);
    if (map.size <= this.limit) return;
    const [oldest = key] = map.keys();
    map.delete(oldest);
  }
}
