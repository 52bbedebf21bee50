import { withServer } from '../io/connect.ts';
import { print } from '../io/output.ts';
import type { hostRemoveSpec } from '../specs/hosts.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ host }: Args<typeof hostRemoveSpec>): Promise<void> {
  await withServer({}, (server) => server.call('hosts.remove', { host }));
  print(`Removed ${host}. Its sessions run on there.`);
}
