import { CockpitError, DISCONNECTED, hasCode } from '../base/errors.ts';
import type { CockpitApi } from '../protocol/api/index.ts';
import type { Connection } from '../protocol/connect.ts';
import { aborted, type Params } from '../protocol/method.ts';
import type { AuthorOf, Caller, Panes } from '../protocol/service.ts';
import { whyNoPerson } from '../sessions/person.ts';
import type { HostLink } from './host-link.ts';

export type Fit = Params<CockpitApi['panes.fit']>;

/**
 * One caller's own connection to one host. The far server sees the caller as it is, so being read-only, owning a pane's
 * size and being a person all mean there what they mean here.
 */
class CallerProxy {
  private connection: Promise<Connection> | null = null;
  /** A client does not see this connection drop, so it would not say these again. */
  private readonly fits = new Map<string, Fit>();

  constructor(
    private readonly link: HostLink,
    private readonly caller: Caller,
    private readonly panes: Panes,
    private readonly authorOf: AuthorOf,
  ) {
    void aborted(caller.signal).then(() => this.connection?.then((connection) => connection.close(), ignore));
  }

  remember(fit: Fit): void {
    this.fits.set(fit.pane, fit);
  }

  /** Uses run in the order in which they were asked for, so keys stay in order. */
  async use<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    this.connection ??= this.connect();
    try {
      return await use(await this.connection);
    } catch (error) {
      if (!hasCode(error, DISCONNECTED)) throw error;
      throw new CockpitError(DISCONNECTED, `the connection to ${this.link.destination.host} was lost`);
    }
  }

  private connect(): Promise<Connection> {
    const { hello, signal } = this.caller;
    if (signal.aborted) throw signal.reason;
    // Only this host can tell that a process descends from one of its panes.
    const isPerson = whyNoPerson(this.caller, this.panes) === null;
    const connecting = this.link.connect({ ...hello, interactive: isPerson, author: this.authorOf(this.caller) });
    const forget = (): void => {
      this.connection = null;
    };
    connecting.then((connection) => {
      for (const fit of this.fits.values()) connection.notify('panes.fit', fit);
      return connection.closed.then(forget);
    }, forget);
    return connecting;
  }
}

function ignore(): void {}

export class Proxies {
  private readonly byCaller = new WeakMap<Caller, Map<HostLink, CallerProxy>>();

  constructor(
    private readonly panes: Panes,
    private readonly authorOf: AuthorOf,
  ) {}

  of(caller: Caller, link: HostLink): CallerProxy {
    const proxies = this.byCaller.get(caller) ?? new Map<HostLink, CallerProxy>();
    const proxy = proxies.get(link) ?? new CallerProxy(link, caller, this.panes, this.authorOf);
    this.byCaller.set(caller, proxies.set(link, proxy));
    return proxy;
  }
}
