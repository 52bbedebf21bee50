import type { Log } from '../../base/log.ts';
import type { PanesApi } from '../../protocol/api/panes.ts';
import { aborted, type Handlers } from '../../protocol/method.ts';
import type { Caller } from '../../protocol/service.ts';
import { screenText } from '../../screen/screen.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import type { KeeperPanes } from './keeper-panes.ts';
import { serveShells } from './shells.ts';
import { serveSwitches } from './switches.ts';

export function servePanes(panes: KeeperPanes, sessions: Sessions, log: Log): Handlers<PanesApi, Caller> {
  const { keeper, mirrors, sizes } = panes;
  return {
    ...serveShells(panes, log),
    ...serveSwitches(panes),
    'panes.watch': ({ pane }, caller, outlet) => panes.whileShown(pane, caller, () => mirrors.feed(pane, outlet)),
    'panes.show': ({ pane }, caller, outlet) => panes.whileShown(pane, caller, () => aborted(outlet.signal)),
    async 'panes.signals'(_, { hello }, outlet) {
      // Every client that attaches asks for these.
      panes.sshAgents.offer(hello, true);
      const stop = keeper.signals.add((pane, signal) => outlet.isReady && outlet.emit({ pane, signal }));
      await aborted(outlet.signal);
      stop();
    },
    'panes.history': async ({ pane }) => (await keeper.peer?.call('history', { pane })) ?? { rows: [], wrapped: [] },
    async 'panes.capture'({ session }) {
      const { id } = await sessions.resolve(session);
      return screenText(await panes.terminal(id).read());
    },
    'panes.input'({ pane, input, passive }, caller) {
      if (!passive) sizes.typedIn(caller, pane);
      if (input) keeper.peer?.notify('write', { pane, input });
      return null;
    },
    'panes.fit'({ pane, size, claim }, caller) {
      sizes.offer(caller, pane, { size, claim });
      return null;
    },
    'panes.palette'(palette) {
      panes.setPalette(palette);
      return null;
    },
  };
}
