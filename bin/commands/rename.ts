import { withServer } from '../io/connect.ts';
import type { renameSpec } from '../specs/sessions.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ name, to, host }: Args<typeof renameSpec>): Promise<void> {
  await withServer({ host }, (server) => server.call('sessions.rename', { session: name, name: to }));
}
