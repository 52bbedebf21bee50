import type { HostsApi, Presence } from '../protocol/api/hosts.ts';
import type { RemoteApi } from '../protocol/api/remote.ts';
import { streamLatest } from '../protocol/latest-by-id.ts';
import { aborted, type StreamWriter } from '../protocol/method.ts';
import type { AuthorOf, Caller, ServerContext, Service } from '../protocol/service.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { HostDirectory } from './directory.ts';
import { Forwarder } from './forwarder.ts';
import { presenceOf } from './overlay.ts';
import { serveRemote } from './remote.ts';
import { route, type Served } from './route.ts';

export interface Hosts extends Service<HostsApi & RemoteApi> {
  /** The handlers to serve: these, with other hosts' sessions merged into lists and requests for them passed on. */
  route(local: Served): Served;
}

export async function startHosts(services: ServerContext, sessions: Sessions, authorOf: AuthorOf): Promise<Hosts> {
  const hosts = new HostDirectory(services, sessions);
  const forwarder = new Forwarder(hosts, services.panes, authorOf);
  return {
    handlers: {
      ...serveRemote(hosts, sessions, forwarder),
      'hosts.add': (destination, { hello }) => hosts.add(destination, hello),
      'hosts.remove'({ host }) {
        hosts.remove(host);
        return null;
      },
      'hosts.met'({ id, ...destination }) {
        hosts.met(destination, id);
        return null;
      },
      'hosts.list'(_params, { hello }) {
        hosts.reload();
        hosts.attend(hello);
        return hosts.list();
      },
      async 'hosts.watch'(_params, _caller, outlet) {
        outlet.emit(hosts.list());
        await aborted(outlet.signal).then(hosts.hostChanges.add(() => outlet.emit(hosts.list())));
      },
      async 'hosts.notices'(_params, _caller, outlet) {
        const stops = [
          hosts.notices.listen((sentence) => outlet.emit(sentence)),
          services.panes.onAlert((message) => outlet.isReady && outlet.emit(message)),
        ];
        await aborted(outlet.signal);
        for (const stop of stops) stop();
      },
      'hosts.presence': (_params, caller, outlet) => streamPresence(sessions, caller, outlet),
    },
    route: (local) => route(local, { sessions, hosts, forwarder }),
    close: async () => hosts.close(),
  };
}

function streamPresence(sessions: Sessions, caller: Caller, outlet: StreamWriter<Presence[]>): Promise<void> {
  const listOwn = async (): Promise<Presence[]> => {
    const open = await sessions.handlers['sessions.list']({ all: false }, caller);
    return open.filter(({ local }) => local).map(presenceOf);
  };
  return streamLatest(listOwn(), (add) => sessions.onChange((each) => each.local && add(presenceOf(each))), outlet);
}
