import type { ChatChange } from '../../transcript/items.ts';
import { ChatModel, type ChatSummary } from '../../transcript/model/chat-model.ts';
import { isItem } from '../../transcript/model/timeline.ts';
import { timeOf } from '../../transcript/records/fields.ts';
import { readInto } from '../read.ts';

/** What one record changed in the chat. */
export interface Step {
  readonly changes: ChatChange[];
  /** Recorded milliseconds since the step before. */
  readonly gap: number;
  /** Recorded milliseconds since the start. */
  readonly elapsed: number;
}

/** The pace of records that carry no time: a piece of streaming text, and any other. */
const PIECE_MS = 30;
const UNTIMED_MS = 400;

/** A subagent of this many items, or streamed text of this length, is large enough to grow two changes at a time. */
const LARGE_ITEMS = 100;
const LARGE_TEXT = 20_000;

/** Each step holds a whole copy of what it changed, so a large item that is still growing takes longer strides. */
function stride(last: Step | undefined): number {
  const item = last?.changes.findLast(isItem);
  if (item?.kind === 'tool')
    return !item.result || item.result.background ? (item.items?.length ?? 0) / LARGE_ITEMS : 0;
  return item && last?.gap === PIECE_MS ? item.text.length / LARGE_TEXT : 0;
}

export async function readSteps(path: string): Promise<{ steps: Step[]; summary: ChatSummary }> {
  const model = new ChatModel();
  const steps: Step[] = [];
  let { cursor } = model;
  let latest: number | undefined;
  const take = (): ChatChange[] => {
    const changes = model.changesAfter(cursor);
    cursor = model.cursor;
    return changes;
  };
  const add = (changes: ChatChange[], time: number | undefined, untimed: number): void => {
    if (changes.length === 0) return;
    // Times step backwards in real files.
    const recorded = time === undefined || latest === undefined ? untimed : Math.max(0, time - latest);
    const gap = steps.length === 0 ? 0 : recorded;
    if (time !== undefined) latest = Math.max(time, latest ?? time);
    steps.push({ changes, gap, elapsed: (steps.at(-1)?.elapsed ?? 0) + gap });
  };
  let taken = 0;
  await readInto(model, path, (record) => {
    if (model.revision - taken < stride(steps.at(-1))) return;
    taken = model.revision;
    add(take(), timeOf(record), record.type === 'stream_event' ? PIECE_MS : UNTIMED_MS);
  });

  // A subagent's own file is read last, and belongs with its call's last change.
  const rest = take();
  const late = new Map(rest.filter(isItem).map((item) => [item.id, item]));
  for (const { changes } of steps.toReversed()) {
    for (const [index, change] of changes.entries()) {
      const whole = isItem(change) && late.get(change.id);
      if (whole && late.delete(whole.id)) changes[index] = whole;
    }
  }
  add([...rest.filter((change) => !isItem(change)), ...late.values()], undefined, UNTIMED_MS);
  return { steps, summary: model.summary };
}
