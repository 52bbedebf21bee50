import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../../base/errors.ts';
import type { Agent } from '../../claude/agent.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { tmuxApi } from '../../protocol/api/tmux.ts';
import { aborted } from '../../protocol/method.ts';
import type { ServerContext, Service } from '../../protocol/service.ts';
import { addressOf } from '../../tmux/address.ts';
import { Observed } from './observed.ts';

export interface TmuxArea extends Service<typeof tmuxApi> {
  /** Undefined if this is not the id of a Claude Code that tmux hosts. Throws if that one has ended. */
  observed(ref: string): Agent | undefined;
}

interface Held {
  readonly observed: Observed;
  /** Not aborted when the server stops, since the chat then waits for the next one. */
  readonly dropped: AbortController;
  watchers: number;
  usedAt: number;
}

/** Nothing tells a process of the end of another that is not its child, so it has to look. */
const CHECK_MS = 500;
/** Long enough for a chat to reconnect, or a message on its way to be confirmed. */
const LINGER_MS = 3000;

export async function startTmux({ log }: ServerContext): Promise<TmuxArea> {
  const held = new Map<string, Held>();
  let timer: NodeJS.Timeout | undefined;

  function hold(id: string): Held {
    const address = addressOf(id);
    if (!address) throw usageError('unknown-session', `${id} is not a Claude Code in tmux`);
    const entry = held.get(id) ?? {
      observed: new Observed(address, log),
      dropped: new AbortController(),
      watchers: 0,
      usedAt: 0,
    };
    entry.usedAt = performance.now();
    held.set(id, entry);
    timer ??= setInterval(sweep, CHECK_MS);
    return entry;
  }

  function sweep(): void {
    for (const [id, entry] of held) {
      if (entry.watchers > 0) entry.usedAt = performance.now();
      if (entry.observed.isRunning && performance.now() - entry.usedAt < LINGER_MS) continue;
      held.delete(id);
      entry.dropped.abort();
      entry.observed.close().catch((error) => log('cannot let go of a tmux pane', error));
    }
    if (held.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  }

  return {
    observed: (ref) => addressOf(ref) && hold(ref).observed.agent,
    handlers: {
      async 'tmux.watch'({ session }, _caller, outlet) {
        const entry = hold(session);
        const { observed } = entry;
        let told: SessionInfo | undefined;
        const tell = async (): Promise<void> => {
          await outlet.ready();
          const { info } = observed;
          if (!isDeepStrictEqual(info, told)) outlet.emit([info]);
          told = info;
        };
        const stop = observed.agent.onChange(tell);
        entry.watchers++;
        await tell();
        await Promise.race([aborted(outlet.signal), aborted(entry.dropped.signal)]);
        entry.watchers--;
        stop();
      },
    },
    async close() {
      clearInterval(timer);
      await Promise.all([...held.values()].map(({ observed }) => observed.close()));
    },
  };
}
