import { withServer } from '../connect.ts';
import { print } from '../output.ts';
import type { Args } from '../spec.ts';
import type { hostRemoveSpec } from '../specs/hosts.ts';

export async function run({ host }: Args<typeof hostRemoveSpec>): Promise<void> {
  await withServer({}, (server) => server.call('hosts.remove', { host }));
  print(`Removed ${host}. Its sessions run on there.`);
}
