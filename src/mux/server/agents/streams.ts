import { isDeepStrictEqual } from 'node:util';
import type { ChatFollower } from '../../../transcript/follow/follower.ts';
import type { RawTail } from '../../../transcript/follow/raw-tail.ts';
import type { ChatChange } from '../../../transcript/items.ts';
import type { Agent } from '../../claude/agent.ts';
import type { AgentState, ChatBatch, RawBatch } from '../../protocol/api/agents.ts';
import type { Outlet } from '../../protocol/method.ts';
import { batchesOf } from './batches.ts';

type Subscribe = (listener: () => void) => () => void;

/** Runs `send` now and after each change, but never while the reader is behind: it gets the latest, not a backlog. */
async function keepSending<E>(
  outlet: Outlet<E>,
  sources: Subscribe[],
  send: () => Promise<void> | void,
): Promise<void> {
  let changed = true;
  let wake = (): void => {};
  const notice = (): void => {
    changed = true;
    wake();
  };
  const stops = sources.map((subscribe) => subscribe(notice));
  outlet.signal.addEventListener('abort', notice);
  try {
    for (;;) {
      if (!changed) await new Promise<void>((resolve) => (wake = resolve));
      await outlet.ready();
      if (outlet.signal.aborted) return;
      changed = false;
      await send();
    }
  } finally {
    for (const stop of stops) stop();
  }
}

async function withChat<E>(agent: Agent, follow: boolean, outlet: Outlet<E>, send: () => Promise<void>): Promise<void> {
  const stops = [agent.chat.hold(), agent.watch()];
  try {
    await agent.refresh();
    await agent.chat.catchUp();
    await (follow ? keepSending(outlet, [agent.chat.onChange], send) : send());
  } finally {
    for (const stop of stops) stop();
  }
}

export function streamChat(
  agent: Agent,
  after: string | undefined,
  follow: boolean,
  outlet: Outlet<ChatBatch>,
): Promise<void> {
  let cursor = after;
  let source: ChatFollower | undefined;
  let current = false;
  return withChat(agent, follow, outlet, async () => {
    const { follower } = agent.chat;
    await follower?.ready;
    // A branch begins as a copy, so a cursor alone might pass for one of the new conversation.
    const moved = (current && follower !== source) || (!follower && Boolean(cursor));
    const changes: ChatChange[] = moved
      ? [{ kind: 'reset', cursor: '' }, ...(follower?.items() ?? [])]
      : (follower?.changesAfter(cursor) ?? []);
    [source, cursor] = [follower, follower?.cursor];
    if (current && changes.length === 0) return;
    for (const { batch, last } of batchesOf(changes)) {
      await outlet.ready();
      if (outlet.signal.aborted) return;
      current ||= last;
      outlet.emit({ changes: batch, current });
    }
  });
}

export function streamRaw(agent: Agent, follow: boolean, outlet: Outlet<RawBatch>): Promise<void> {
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
  outlet: Outlet<AgentState>,
): Promise<void> {
  let told: AgentState | undefined;
  return keepSending(outlet, sources, () => {
    const state = stateNow();
    if (!isDeepStrictEqual(state, told)) outlet.emit(state);
    told = state;
  });
}
