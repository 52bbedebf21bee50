import { exchange } from '../../src/intent/exchange.ts';
import { CockpitError, DISCONNECTED, hasCode } from '../../src/mux/base/errors.ts';
import { replicaOver } from '../../src/mux/protocol/replica.ts';
import { connectOverSsh } from '../../src/mux/ssh/connect.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import { print, printJson } from '../io/output.ts';
import type { syncSpec } from '../specs/hosts.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ host, path, json }: Args<typeof syncSpec>): Promise<void> {
  const far = await connectOverSsh(host, { path });
  try {
    const { sent, received, overruled } = await withServer({}, async (near) => {
      const exchanged = await exchange(replicaOver(near), replicaOver(far));
      await near.call('hosts.met', { host, path, id: exchanged.hostId });
      return exchanged;
    });
    if (json) return printJson({ host, sent, received, overruled });
    print(
      sent + received === 0
        ? `Already in step with ${host}.`
        : `Synced with ${host}: ${sent} sent, ${received} received.`,
    );
    for (const sentence of overruled) print(printableLine(sentence));
  } catch (error) {
    if (!hasCode(error, DISCONNECTED)) throw error;
    throw new CockpitError(DISCONNECTED, `the sync with ${host} was cut short; nothing is lost, so run it again`);
  } finally {
    far.close();
  }
}
