import type { ChatItem } from './items.ts';

/** What the model said last, with nothing done after it. Undefined for a turn that ended any other way. */
export function replyIn(turn: readonly ChatItem[]): string | undefined {
  const spoken = turn.filter(({ kind }) => kind !== 'thinking' && kind !== 'done');
  const closing = spoken.slice(spoken.findLastIndex(({ kind }) => kind !== 'assistant') + 1);
  return closing.length > 0 ? closing.map(({ text }) => text).join('\n\n') : undefined;
}
