import { withServer } from '../io/connect.ts';
import { print, warn } from '../io/output.ts';
import type { hostAddSpec } from '../specs/hosts.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ host, path }: Args<typeof hostAddSpec>): Promise<void> {
  const { connected, trouble } = await withServer({}, (server) => server.call('hosts.add', { host, path }));
  print(connected ? `Added ${host}.` : `Added ${host}, which is away for now.`);
  if (trouble) warn(trouble);
}
