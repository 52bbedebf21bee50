import type { Replica } from '../../intent/exchange.ts';
import type { IntentApi } from './api/intent.ts';
import type { Remote } from './method.ts';

/** A server's intent log, as one side of an `exchange`. */
export function replicaOver(server: Pick<Remote<IntentApi>, 'call'>): Replica {
  return {
    head: () => server.call('intent.head', {}),
    branches: (prefixes) => server.call('intent.branches', { prefixes }),
    ids: (prefixes) => server.call('intent.ids', { prefixes }),
    entries: (ids) => server.call('intent.entries', { ids }),
    merge: (entries) => server.call('intent.merge', { entries }),
    settle: (head) => server.call('intent.settle', head),
  };
}
