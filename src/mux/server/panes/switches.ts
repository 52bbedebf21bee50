import { ancestryOf } from '../../base/process-tree.ts';
import type { PanesApi, SwitchRequest } from '../../protocol/api/panes.ts';
import { aborted, type Handlers, type StreamWriter } from '../../protocol/method.ts';
import type { Caller } from '../../protocol/service.ts';
import type { KeeperPanes } from './keeper-panes.ts';

type SwitchesApi = Pick<PanesApi, 'panes.focus' | 'panes.hasClient' | 'panes.switch'>;

interface Focus {
  readonly pane: string;
  readonly client: Caller;
  readonly outlet: StreamWriter<SwitchRequest>;
}

/** Lets a command in a pane move the client that it was typed through, as tmux's `switch-client` does. */
export function serveSwitches(panes: KeeperPanes): Handlers<SwitchesApi, Caller> {
  const focuses = new Set<Focus>();

  /** A pane's variable also outlives it in what it started, such as a tmux server that is now attached elsewhere. */
  function focusAround({ hello: { insidePane, pid } }: Caller): Focus | undefined {
    const own = [...focuses].filter(({ pane }) => pane === insidePane);
    if (own.length === 0 || pid === undefined || !ancestryOf(pid).includes(panes.keeperPid ?? -1)) return undefined;
    return own.find(({ pane, client }) => panes.sizes.ownerOf(pane) === client) ?? own.at(-1);
  }

  return {
    async 'panes.focus'({ pane }, client, outlet) {
      const focus = { pane, client, outlet };
      focuses.add(focus);
      await aborted(outlet.signal);
      focuses.delete(focus);
    },
    'panes.hasClient': (_params, caller) => focusAround(caller) !== undefined,
    'panes.switch'(request, caller) {
      const focus = focusAround(caller);
      focus?.outlet.emit(request);
      return focus !== undefined;
    },
  };
}
