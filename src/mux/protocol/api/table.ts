// How a method is declared. Its types on both sides, its validation and its routing all come from that one row.
import type { TSchema } from '@sinclair/typebox';

interface Method {
  /** A method that `writes` changes something, so the server refuses it to a read-only client. */
  readonly access: 'reads' | 'writes';
  readonly params: TSchema;
}

/** One request and one reply. Sent with `notify`, it gets no reply. */
export interface CallMethod extends Method {
  readonly result: TSchema;
}

/** One request, then events until either side ends it. */
export interface StreamMethod extends Method {
  readonly event: TSchema;
}

export type Api = Readonly<Record<string, CallMethod | StreamMethod>>;

/** Which host serves a method, with the parameters that the router needs to tell. */
interface RouteParams {
  /** The server that was asked. */
  local: unknown;
  /** That server too, from the intent log, which every host holds. The session may be given as `DESTINATION:NAME`. */
  'local-session': { session: string };
  /** As `local-session`, for several. */
  'local-sessions': { sessions: string[] };
  /** The host that the session runs on. */
  'session-host': { session: string };
  /** The added host with this name, or without one the server that was asked. */
  'named-host': { host?: string };
  /** The host of the session or shell with this id. It never waits for a host that is away. */
  'pane-host': { pane: string };
}
export type Route = keyof RouteParams;
export type ParamsToRoute<R extends Route> = RouteParams[R];

type Routing = { [R in Route]: { readonly route: R; readonly params: { static: RouteParams[R] } } }[Route];

/** A part of the server's API, where each method also says which host serves it. */
export type RoutedApi = Readonly<Record<string, (CallMethod | StreamMethod) & Routing>>;
