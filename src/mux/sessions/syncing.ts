import type { Replica } from '../../intent/exchange.ts';
import { settleNames } from './creating.ts';
import { overruled } from './describe.ts';
import type { Registry } from './registry.ts';

/** This host's side of a sync. What a peer sends can end a process here, but never starts one. */
export function replicaOf(registry: Registry): Replica {
  const { log, host } = registry;
  const digest = async (): Promise<string> => (await log.ids()).branch('')[1];
  return {
    head: async () => ({ hostId: host.id, digest: await digest() }),
    async branches(prefixes) {
      const tree = await log.ids();
      return prefixes.map((prefix) => tree.branches(prefix));
    },
    async ids(prefixes) {
      const tree = await log.ids();
      return [...new Set(prefixes)].flatMap((prefix) => tree.idsUnder(prefix));
    },
    entries: (ids) => log.encoded(ids),
    async merge(entries) {
      const states = await registry.writes(async () => {
        const merged = await log.merge(entries);
        await registry.load(merged);
        await settleNames(
          registry,
          merged.map(({ id }) => id),
        );
        return merged;
      });
      await Promise.all(states.map(({ id }) => registry.reconcile(id)));
      return states.flatMap((state) => (overruled(state) ? `${state.name} ${overruled(state)}` : []));
    },
    settle: (other) =>
      registry.writes(async () => {
        const ids = [...registry.undelivered].filter(([, hostId]) => hostId === other.hostId).map(([id]) => id);
        if (ids.length === 0 || other.digest !== (await digest())) return;
        await registry.records.undelivered.set(ids.map((id) => [id, null]));
        for (const id of ids) {
          registry.undelivered.delete(id);
          if (log.sessions.has(id)) registry.changed(id);
        }
      }),
  };
}
