import type { HostInfo } from '../../protocol/api/hosts.ts';
import type { RunInfo } from '../../protocol/api/runs.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { Notifications } from '../notifications/notifications.ts';
import type { Workspace } from '../workspace.ts';
import { age } from './figures.ts';
import type { Sources } from './listing.ts';

/** The smallest unit in which an age is shown. */
const TICK_MS = 1000;

/** All that the dashboard shows, kept up to date. Runs or hosts that cannot be read are left out. */
export class Feed implements Sources {
  runs: readonly RunInfo[] = [];
  private hosts: readonly HostInfo[] = [];
  readonly dispose: () => void;

  constructor(
    private readonly workspace: Workspace,
    private readonly notifications: Notifications | undefined,
    changed: () => void,
  ) {
    const { link } = workspace;
    const noParams = (): object => ({});
    const runs = link.follow('runs.watch', noParams, (latest) => {
      this.runs = latest;
      changed();
    });
    const hosts = link.follow('hosts.watch', noParams, (latest) => {
      this.hosts = latest;
      changed();
    });
    const stopListening = workspace.onSessionChange(changed);
    const ticker = setInterval(changed, TICK_MS);
    this.dispose = () => {
      runs.cancel();
      hosts.cancel();
      stopListening();
      clearInterval(ticker);
    };
  }

  sessions(): Iterable<SessionInfo> {
    return this.workspace.sessions.values();
  }

  unseen(): ReadonlySet<string> {
    return this.notifications?.unseen ?? new Set();
  }

  troubles(): string[] {
    return this.hosts
      .filter(({ connected }) => !connected)
      .map(({ host, lastSeen, trouble }) => {
        const seen = lastSeen === null ? '' : `, last seen ${age(Date.now() - lastSeen)} ago`;
        return `${host} is away${seen}${trouble ? `: ${trouble}` : ''}`;
      });
  }
}
