import { setTimeout as sleep } from 'node:timers/promises';
import { isItem } from '../../../../transcript/model/timeline.ts';
import { messageOf } from '../../../base/errors.ts';
import type { AgentState } from '../../../protocol/api/agents.ts';
import type { CockpitApi } from '../../../protocol/api/index.ts';
import type { Link } from '../../../protocol/link.ts';
import type { Params, Subscription } from '../../../protocol/method.ts';
import { resubscribe } from '../../../protocol/resubscribe.ts';
import type { ItemList } from '../../../ui/list/item-list.ts';
import { rawItem } from './raw.ts';

/** How soon a stream that failed or ended is asked for again. The link itself sees to disconnections. */
const RETRY_MS = 1000;

/** A stream that is kept open for as long as a view wants it. */
export class Feed {
  /** Whether it has been up to date at least once. */
  isCurrent = false;
  failure: string | undefined;
  readonly stop: () => void;

  /** `subscribe` calls `heard` for each event, saying whether it is now up to date. */
  constructor(subscribe: (heard: (isCurrent: boolean) => void) => Subscription, redraw: () => void) {
    const heard = (isCurrent: boolean): void => {
      this.isCurrent ||= isCurrent;
      this.failure = undefined;
      redraw();
    };
    const retry = (error?: unknown): Promise<boolean> => {
      this.failure = error === undefined ? undefined : messageOf(error);
      redraw();
      return sleep(RETRY_MS, true, { ref: false });
    };
    this.stop = resubscribe(() => subscribe(heard), retry, retry).cancel;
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
        if (earlier) list.prepend(changes.filter(isItem));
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
