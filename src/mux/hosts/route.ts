import type { TObject } from '@sinclair/typebox';
import { type CockpitApi, cockpitApi } from '../protocol/api/index.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Handlers, StreamWriter } from '../protocol/method.ts';
import type { Caller } from '../protocol/service.ts';
import { remoteShellOf } from '../protocol/shell-id.ts';
import { matchSessions, pickSession } from '../sessions/names.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { HostDirectory } from './directory.ts';
import type { Forwarder, Request } from './forwarder.ts';
import { mergedHandlers } from './merged.ts';

export type Served = Handlers<CockpitApi, Caller>;
type Handler = (params: Request['params'], caller: Caller, outlet: StreamWriter<unknown>) => unknown;

/** These are about the log, which every host holds, so they work while a session's own host is away. */
const ANSWERED_HERE = /^(intent\.|sessions\.(get|rename)$)/;

interface Parts {
  readonly sessions: Sessions;
  readonly hosts: HostDirectory;
  readonly forwarder: Forwarder;
}

/** Any method that takes a `session` or a `pane` is served by the host that has it. */
export function route(local: Served, { sessions, hosts, forwarder }: Parts): Served {
  const merged = { ...local, ...mergedHandlers(local, hosts, forwarder) };

  /** The log knows a host by its own name, and a person by the destination that they type. */
  async function byDestination(ref: string, caller: Caller): Promise<string> {
    const colon = ref.lastIndexOf(':');
    const hostId = colon > 0 && hosts.idOf(ref.slice(0, colon));
    if (!hostId) return ref;
    const among = async (all: boolean): Promise<SessionInfo[]> => {
      const theirs = (await local['sessions.list']({ all }, caller)).filter((session) => session.hostId === hostId);
      return matchSessions(ref.slice(colon + 1), theirs).sort((a, b) => b.statusSince - a.statusSince);
    };
    // Closed sessions have to be read from disk.
    const open = await among(false);
    return pickSession(ref, open.length > 0 ? open : await among(true)).id;
  }

  function elsewhere(session: SessionInfo | undefined): session is SessionInfo {
    return session !== undefined && !session.local;
  }

  function routed(name: keyof CockpitApi, handler: Handler): Handler {
    const takes = (cockpitApi[name].params as TObject).properties ?? {};
    if ('pane' in takes) {
      // Nothing is awaited on the way to a local pane, which every key takes.
      return (params, caller, outlet) => {
        const session = sessions.get(params.pane as string);
        if (elsewhere(session)) return forwarder.forPane(session, { name, params, caller, outlet });
        const shell = remoteShellOf(params.pane as string);
        if (!shell) return handler(params, caller, outlet);
        const request = { name, params: { ...params, pane: shell.pane }, caller, outlet };
        return forwarder.forHost(hosts.linkNamed(shell.host), request);
      };
    }
    if ('session' in takes) {
      return async (given, caller, outlet) => {
        if (typeof given.session !== 'string') return handler(given, caller, outlet);
        const params = { ...given, session: await byDestination(given.session, caller) };
        if (ANSWERED_HERE.test(name)) return handler(params, caller, outlet);
        // One that the log does not know may be tmux's; if not, the handler says so.
        const session = sessions.get(params.session) ?? (await sessions.resolve(params.session).catch(() => undefined));
        if (elsewhere(session)) return forwarder.forSession(session, { name, params, caller, outlet });
        return handler(params, caller, outlet);
      };
    }
    if (!('sessions' in takes)) return handler;
    return async (given, caller, outlet) => {
      const refs = await Promise.all((given.sessions as string[]).map((ref) => byDestination(ref, caller)));
      return handler({ ...given, sessions: refs }, caller, outlet);
    };
  }

  const entries = Object.entries(merged) as [keyof CockpitApi, Handler][];
  return Object.fromEntries(entries.map(([name, handler]) => [name, routed(name, handler)])) as unknown as Served;
}
