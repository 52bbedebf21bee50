import { isDeepStrictEqual } from 'node:util';
import type { ChatChange, ChatItem } from '../../../transcript/items.ts';
import { type Answered, type AnswerTracker, callsIn } from './answers.ts';

/** Puts the author of each answer on its call, for one reader of a chat. The transcript does not have them. */
export class SignedChat {
  readonly onChange: AnswerTracker['onChange'];
  private told: ReadonlyMap<string, Answered>;

  constructor(private readonly tracker: AnswerTracker) {
    this.onChange = tracker.onChange;
    this.told = tracker.byCall;
  }

  /** The items whose answers have changed since the last call. */
  outdated(items: () => readonly ChatItem[]): ChatItem[] {
    const [before, now] = [this.told, this.tracker.byCall];
    this.told = now;
    const ids = [...before.keys(), ...now.keys()].filter((id) => !isDeepStrictEqual(before.get(id), now.get(id)));
    return ids.length === 0 ? [] : items().filter((item) => callsIn([item]).some(({ id }) => ids.includes(id)));
  }

  sign<T extends ChatChange>(change: T): T {
    if (change.kind !== 'tool' || this.told.size === 0) return change;
    const answered = this.told.get(change.id);
    const items = change.items?.map((item) => this.sign(item));
    return { ...change, ...(answered && { answered }), ...(items && { items }) };
  }
}
