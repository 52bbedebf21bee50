import { CockpitError } from '../base/errors.ts';
import { Listeners } from '../base/listeners.ts';
import type { CockpitApi } from '../protocol/api/index.ts';
import type { SessionHistory } from '../protocol/api/intent.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Connection } from '../protocol/connect.ts';
import { aborted, type StreamWriter, type Subscription } from '../protocol/method.ts';
import { feedScreens } from '../protocol/screen-feed.ts';
import type { AuthorOf, Caller, Panes } from '../protocol/service.ts';
import { applyDiff, type ScreenDiff } from '../screen/diff.ts';
import { EMPTY_SCREEN } from '../screen/screen.ts';
import type { HostDirectory } from './directory.ts';
import type { HostLink } from './host-link.ts';
import { type Fit, Proxies } from './proxies.ts';

export interface Request {
  readonly name: keyof CockpitApi;
  readonly params: Record<string, unknown>;
  readonly caller: Caller;
  /** For a stream. */
  readonly outlet?: StreamWriter<unknown> | undefined;
}

/** Passes a request on to the host of the session that it is about. */
export class Forwarder {
  private readonly proxies: Proxies;

  constructor(
    private readonly hosts: HostDirectory,
    panes: Panes,
    authorOf: AuthorOf,
  ) {
    this.proxies = new Proxies(panes, authorOf);
  }

  /** It never waits for a host, so keys typed while one is away are dropped. */
  forPane(session: SessionInfo, request: Request): Promise<unknown> {
    return this.forHost(this.linkOf(session), request);
  }

  forHost(link: HostLink, request: Request): Promise<unknown> {
    const proxy = this.proxies.of(request.caller, link);
    if (request.name === 'panes.fit') proxy.remember(request.params as Fit);
    return proxy.use((connection) => pass(connection, request));
  }

  async forSession(session: SessionInfo, request: Request): Promise<unknown> {
    const link = this.linkOf(session);
    this.hosts.attend(request.caller.hello);
    await link.firstWord;
    // A reopen that was made here a moment ago must get there before the text that follows it.
    if (session.undelivered) await link.delivered();
    const params = { ...request.params, session: session.id };
    return this.proxies.of(request.caller, link).use((connection) => pass(connection, { ...request, params }));
  }

  /** The story as the session's own host tells it, if that host is there. */
  async farStory(session: SessionInfo, caller: Caller): Promise<SessionHistory | undefined> {
    if (session.local || !this.hosts.linkTo(session.hostId)?.isUp) return undefined;
    const asking = this.forSession(session, { name: 'intent.why', params: {}, caller }) as Promise<SessionHistory>;
    return asking.catch(() => undefined);
  }

  private linkOf(session: SessionInfo): HostLink {
    const link = this.hosts.linkTo(session.hostId);
    if (link) return link;
    const { name, host } = this.hosts.view(session);
    throw new CockpitError(
      'host-not-added',
      `${name} runs on ${host}; reach it with --host ${host}, or run "cockpit host add ${host}"`,
    );
  }
}

function pass(connection: Connection, { name, params, outlet }: Request): Promise<unknown> {
  if (!outlet) return connection.call(name as never, params as never);
  const onEvent = name === 'panes.watch' ? skippingScreens(outlet) : (event: unknown): void => outlet.emit(event);
  const subscription: Subscription = connection.subscribe(name as never, params as never, onEvent);
  void aborted(outlet.signal).then(() => subscription.cancel());
  return subscription.done;
}

/** The screen is rebuilt here, so that a reader slower than the link skips screens as it would for a local pane. */
function skippingScreens(outlet: StreamWriter<ScreenDiff>): (diff: ScreenDiff) => void {
  const changes = new Listeners();
  let screen = EMPTY_SCREEN;
  return (diff) => {
    const isFirst = screen === EMPTY_SCREEN;
    screen = applyDiff(screen, diff);
    if (isFirst) void feedScreens({ screen: () => screen, onChange: changes.add }, outlet);
    else changes.emit();
  };
}
