import { isItem } from '../../../../transcript/model/timeline.ts';
import { messageOf } from '../../../base/errors.ts';
import type { AgentState } from '../../../protocol/api/agents.ts';
import type { CockpitApi } from '../../../protocol/api/index.ts';
import type { Link } from '../../../protocol/link.ts';
import type { Params, Subscription } from '../../../protocol/method.ts';
import type { ItemList } from '../../../ui/list/item-list.ts';
import { rawItem } from './raw.ts';

/** How soon a stream that failed or ended is asked for again. The link itself sees to disconnections. */
const RETRY_MS = 1000;

/** A stream that is kept open for as long as a view wants it. */
export class Feed {
  /** Whether it has been up to date at least once. */
  isCurrent = false;
  failure: string | undefined;
  private subscription: Subscription | undefined;
  private retry: NodeJS.Timeout | undefined;
  private isStopped = false;

  /** `subscribe` calls `heard` for each event, saying whether it is now up to date. */
  constructor(
    private readonly subscribe: (heard: (isCurrent: boolean) => void) => Subscription,
    private readonly redraw: () => void,
  ) {
    void this.open();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.retry);
    this.subscription?.cancel();
  }

  private async open(): Promise<void> {
    this.subscription = this.subscribe((isCurrent) => {
      this.isCurrent ||= isCurrent;
      this.failure = undefined;
      this.redraw();
    });
    const failure = await this.subscription.done.then(() => undefined, messageOf);
    if (this.isStopped) return;
    this.failure = failure;
    this.retry = setTimeout(() => void this.open(), RETRY_MS).unref();
    this.redraw();
  }
}

/** The end of the chat comes first. After any break, it goes on from the last change and the first item that it got. */
export function feedChat(link: Link, session: string, list: ItemList, redraw: () => void): Feed {
  let after: string | undefined;
  const params = (): Params<CockpitApi['agent.chat']> => {
    const oldest = list.oldest?.id;
    const resumes = after && oldest !== undefined;
    return { session, follow: true, ...(resumes ? { after, endFirst: { oldest } } : { endFirst: {} }) };
  };
  return new Feed(
    (heard) =>
      link.follow('agent.chat', params, ({ changes, current, earlier }) => {
        if (earlier) list.putInFront(changes.filter(isItem));
        else {
          after = changes.at(-1)?.cursor ?? after;
          list.apply(changes);
        }
        heard(current);
      }),
    redraw,
  );
}

/** Records have no cursor, so after a break they come again from the first, and replace those in the list. */
export function feedRaw(link: Link, session: string, list: ItemList, redraw: () => void): Feed {
  let count = 0;
  let isFresh = true;
  const params = (): { session: string; follow: true } => {
    isFresh = true;
    return { session, follow: true };
  };
  return new Feed(
    (heard) =>
      link.follow('agent.raw', params, ({ reset, lines }) => {
        if (reset || isFresh) {
          [count, isFresh] = [0, false];
          list.apply([{ kind: 'reset', cursor: '' }]);
        }
        list.apply(lines.map((line) => rawItem(line, ++count)));
        heard(true);
      }),
    redraw,
  );
}

export function feedState(link: Link, session: string, onState: (state: AgentState) => void, redraw: () => void): Feed {
  return new Feed(
    (heard) =>
      link.follow(
        'agent.state',
        () => ({ session }),
        (state) => {
          onState(state);
          heard(true);
        },
      ),
    redraw,
  );
}
