import { withServer } from '../connect.ts';
import type { Args } from '../spec.ts';
import type { renameSpec } from '../specs/sessions.ts';

export async function run({ name, to, host }: Args<typeof renameSpec>): Promise<void> {
  await withServer({ host }, (server) => server.call('sessions.rename', { session: name, name: to }));
}
