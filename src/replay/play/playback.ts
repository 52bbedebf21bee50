import type { ChatItem } from '../../transcript/items.ts';
import { isItem } from '../../transcript/model/timeline.ts';
import type { Step } from './steps.ts';

export interface Pace {
  readonly speed: number;
  /** A longer recorded pause is cut to this, before the speed applies. */
  readonly maxPauseMs: number;
}

/** A chat at any moment of its recording. It has no clock and draws nothing. */
export class Playback {
  /** How many steps have been played. */
  position = 0;
  private readonly byId = new Map<string, ChatItem>();

  constructor(readonly steps: readonly Step[]) {}

  get items(): ChatItem[] {
    return [...this.byId.values()];
  }

  get isOver(): boolean {
    return this.position === this.steps.length;
  }

  /** How long to wait before the next step. */
  delay({ speed, maxPauseMs }: Pace): number {
    return Math.min(this.steps[this.position]?.gap ?? 0, maxPauseMs) / speed;
  }

  seek(position: number): void {
    const target = Math.max(0, Math.min(position, this.steps.length));
    if (target < this.position) {
      this.byId.clear();
      this.position = 0;
    }
    for (const { changes } of this.steps.slice(this.position, target)) {
      for (const change of changes) {
        if (isItem(change)) this.byId.set(change.id, change);
        else if (change.kind === 'remove') this.byId.delete(change.id);
      }
    }
    this.position = target;
  }

  /** Goes to the nearest step in a direction at which an item comes to match, and returns that item. */
  seekTo(matches: (item: ChatItem) => boolean, direction: 1 | -1, wrap: boolean): ChatItem | undefined {
    const matched = new Set<string>();
    const stops = this.steps.flatMap(({ changes }, index) => {
      const item = changes.filter(isItem).find((each) => !matched.has(each.id) && matches(each));
      if (item) matched.add(item.id);
      return item ? [{ position: index + 1, item }] : [];
    });
    if (direction === -1) stops.reverse();
    const stop =
      stops.find(({ position }) => (position - this.position) * direction > 0) ?? (wrap ? stops[0] : undefined);
    if (stop) this.seek(stop.position);
    return stop?.item;
  }
}

/** Whether an item holds the text, in any case: in its words, its input or its outcome. */
export function mentions(item: ChatItem, query: string): boolean {
  const has = (value: unknown): boolean =>
    typeof value === 'object' && value !== null
      ? Object.values(value).some(has)
      : typeof value === 'string' && value.toLowerCase().includes(query.toLowerCase());
  if (item.kind === 'shell') return has([item.text, item.output]);
  if (item.kind !== 'tool') return has(item.text);
  return has([item.name, item.input, item.result?.text]) || (item.items ?? []).some((inner) => mentions(inner, query));
}
