import { printable } from '../../src/transcript/text/printable.ts';
import { withServer } from '../connect.ts';
import { print } from '../output.ts';
import type { Args } from '../spec.ts';
import type { captureSpec } from '../specs/core.ts';

export async function run({ name, host }: Args<typeof captureSpec>): Promise<void> {
  print(printable(await withServer({ host }, (server) => server.call('panes.capture', { session: name }))));
}
