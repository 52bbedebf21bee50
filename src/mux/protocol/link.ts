import type { CockpitApi } from './api/index.ts';
import type { Event, Params, Remote, StreamName, Subscription } from './method.ts';

/**
 * A connection to a server that comes back by itself. While it is away, `call` rejects as disconnected and `notify`
 * is dropped, so keys typed meanwhile are never replayed.
 */
export interface Link extends Pick<Remote<CockpitApi>, 'call' | 'notify'> {
  /** Null while connected; otherwise why not, for a person. */
  readonly error: string | null;
  /** Returns a function that stops listening. */
  onChange(listener: () => void): () => void;
  /** Repeats a call after each reconnection until it is answered. Only for calls that take effect once when repeated. */
  readonly callUntilAnswered: Remote<CockpitApi>['call'];
  /**
   * Subscribes again after each reconnection, and while the session's own host is away, with the `params` of that
   * moment: a cursor, say. The next event after a call of `params` is the first of a new stream.
   */
  follow<N extends StreamName<CockpitApi>>(
    name: N,
    params: () => Params<CockpitApi[N]>,
    onEvent: (event: Event<CockpitApi[N]>) => void,
  ): Subscription;
}

/** A link as its opener holds it. */
export interface OwnedLink extends Link {
  /** Resolves, with the reason, once it will not come back: it was closed, or a person stopped the server. */
  readonly ended: Promise<Error>;
  close(): void;
}
