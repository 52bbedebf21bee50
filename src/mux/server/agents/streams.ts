import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { changes, type Subscribe } from '../../../transcript/follow/changes.ts';
import type { ChatFollower } from '../../../transcript/follow/chat-follower.ts';
import type { RawTail } from '../../../transcript/follow/raw-tail.ts';
import type { ChatChange, ChatItem } from '../../../transcript/items.ts';
import { Listeners } from '../../base/listeners.ts';
import type { Agent } from '../../claude/agent.ts';
import type { AgentState, agentsApi, ChatBatch, RawBatch } from '../../protocol/api/agents.ts';
import type { Params, StreamWriter } from '../../protocol/method.ts';
import type { SignedChat } from '../consent/answers.ts';
import { Backlog } from './backlog.ts';
import { batchesOf } from './batches.ts';

/** `again` asks to be run once more, whether or not anything changes. */
type Send = (again: () => void) => Promise<void> | void;

/** Runs `send` now and after each change, but never while the reader is behind: it gets the latest, not a backlog. */
async function keepSending<E>(outlet: StreamWriter<E>, sources: Subscribe[], send: Send): Promise<void> {
  const repeats = new Listeners();
  for await (const _ of changes([...sources, repeats.add], outlet.signal)) {
    await outlet.ready();
    if (!outlet.signal.aborted) await send(() => repeats.emit());
  }
}

async function withChat<E>(
  agent: Agent,
  follow: boolean,
  outlet: StreamWriter<E>,
  send: Send,
  alsoOn: Subscribe[] = [],
): Promise<void> {
  const stops = [agent.chat.hold(), agent.watch()];
  try {
    await agent.refresh();
    await agent.chat.catchUp();
    await (follow ? keepSending(outlet, [agent.chat.onChange, ...alsoOn], send) : send(() => {}));
  } finally {
    for (const stop of stops) stop();
  }
}

/** It stays the same when a transcript moves to another folder. */
function nameOf(follower: ChatFollower | undefined): string | undefined {
  return follower && basename(follower.path);
}

export function streamChat(
  agent: Agent,
  { after, follow, endFirst }: Params<(typeof agentsApi)['agent.chat']>,
  outlet: StreamWriter<ChatBatch>,
  authors?: SignedChat,
): Promise<void> {
  const backlog = follow && endFirst ? new Backlog() : undefined;
  let cursor = after;
  let source: ChatFollower | undefined;
  let current = false;

  function changesIn(follower: ChatFollower | undefined): ChatChange[] {
    const items = (): ChatItem[] => follower?.items() ?? [];
    const outdated = authors?.outdated(items) ?? [];
    // A branch begins as a copy, so a cursor alone might pass for one of the new conversation.
    const moved = (current && nameOf(follower) !== nameOf(source)) || (!follower && Boolean(cursor));
    if (moved || cursor === undefined) {
      const opening = backlog ? backlog.start(items()) : items();
      return moved ? [{ kind: 'reset', cursor: '' }, ...opening] : opening;
    }
    const news = follower?.changesAfter(cursor) ?? [];
    // These take the reader's cursor neither back nor on.
    const resent = outdated.filter(({ id }) => current && !news.some((change) => 'id' in change && change.id === id));
    const unsent = [...resent.map((item) => ({ ...item, cursor: cursor ?? '' })), ...news];
    if (!backlog) return unsent;
    const oldest = current ? undefined : endFirst?.oldest;
    return oldest === undefined ? backlog.sift(unsent) : backlog.resume(items(), oldest, unsent);
  }

  const signed = (list: ChatChange[]): ChatChange[] => (authors ? list.map((each) => authors.sign(each)) : list);

  const send: Send = async (again) => {
    const { follower } = agent.chat;
    await follower?.ready;
    const unsent = changesIn(follower);
    [source, cursor] = [follower, follower?.cursor];
    if (backlog?.isEmpty === false) again();
    if (current && unsent.length === 0) {
      if (backlog?.isEmpty === false) outlet.emit({ changes: signed(backlog.nextPage()), current, earlier: true });
      return;
    }
    for (const { batch, last } of batchesOf(signed(unsent))) {
      await outlet.ready();
      if (outlet.signal.aborted) return;
      current ||= last;
      outlet.emit({ changes: batch, current });
    }
  };
  return withChat(agent, follow, outlet, send, authors && [authors.onChange]);
}

export function streamRaw(agent: Agent, follow: boolean, outlet: StreamWriter<RawBatch>): Promise<void> {
  let source: ChatFollower | undefined | null = null;
  let tail: RawTail | undefined;
  return withChat(agent, follow, outlet, async () => {
    if (agent.chat.follower !== source) {
      source = agent.chat.follower;
      tail = source?.raw();
      outlet.emit({ reset: true, lines: [] });
    }
    for (let next = await tail?.next(); next && !outlet.signal.aborted; next = await tail?.next()) {
      let { reset } = next;
      for (const { batch } of batchesOf(next.lines)) {
        await outlet.ready();
        outlet.emit({ reset, lines: batch });
        reset = false;
      }
    }
  });
}

export function streamState(
  stateNow: () => AgentState,
  sources: Subscribe[],
  outlet: StreamWriter<AgentState>,
): Promise<void> {
  let told: AgentState | undefined;
  return keepSending(outlet, sources, () => {
    const state = stateNow();
    if (!isDeepStrictEqual(state, told)) outlet.emit(state);
    told = state;
  });
}
