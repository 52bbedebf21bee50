import { printable } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import { print } from '../io/output.ts';
import type { captureSpec } from '../specs/core.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ name, host }: Args<typeof captureSpec>): Promise<void> {
  print(printable(await withServer({ host }, (server) => server.call('panes.capture', { session: name }))));
}
