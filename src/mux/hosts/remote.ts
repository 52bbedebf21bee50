import { CockpitError } from '../base/errors.ts';
import { nextMatch } from '../base/listeners.ts';
import type { RemoteApi } from '../protocol/api/remote.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import { aborted, type Handlers } from '../protocol/method.ts';
import type { Caller } from '../protocol/service.ts';
import { remoteShellId } from '../protocol/shell-id.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { HostDirectory } from './directory.ts';
import type { Forwarder } from './forwarder.ts';

/** How long what has started there may take to be reported here, which happens on another connection. */
const REPORT_TIMEOUT_MS = 4000;

/** Starts sessions and shells on added hosts. Each reply waits until this server can serve what it names. */
export function serveRemote(
  hosts: HostDirectory,
  sessions: Sessions,
  forwarder: Forwarder,
): Handlers<RemoteApi, Caller> {
  return {
    async 'remote.createSession'({ host, request }, caller) {
      const link = hosts.linkNamed(host);
      await link.firstWord;
      const made = await forwarder.forHost(link, { name: 'sessions.create', params: request, caller });
      const { id, name } = made as SessionInfo;
      const session = await nextMatch(sessions.onChange, () => sessions.get(id), REPORT_TIMEOUT_MS);
      if (session) return hosts.view(session);
      throw new CockpitError(
        'not-synced',
        `${name} has started on ${host}, and will be listed once the two have synced`,
      );
    },
    async 'remote.openShell'({ host, request }, caller) {
      const link = hosts.linkNamed(host);
      const pane = (await forwarder.forHost(link, { name: 'shells.open', params: request, caller })) as string;
      await nextMatch(hosts.hostChanges.add, () => link.shells?.includes(pane), REPORT_TIMEOUT_MS);
      return remoteShellId(pane, link.destination.host);
    },
    async 'remote.watchShells'(_params, _caller, outlet) {
      const emit = (): void =>
        outlet.emit(hosts.list().map(({ host }) => ({ host, shells: hosts.linkNamed(host).shells })));
      emit();
      await aborted(outlet.signal).then(hosts.hostChanges.add(emit));
    },
  };
}
