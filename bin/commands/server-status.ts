import { printableLine } from '../../src/transcript/text/printable.ts';
import { withServer } from '../connect.ts';
import { print, printJson } from '../output.ts';
import type { Args } from '../spec.ts';
import type { serverStatusSpec } from '../specs/core.ts';

export async function run({ json, host }: Args<typeof serverStatusSpec>): Promise<void> {
  const status = await withServer({ host }, (server) => server.call('server.status', {}));
  if (json) return printJson(status);
  print(printableLine(`server  pid ${status.pid}, cockpit ${status.version}`));
  print(`keeper  ${status.keeperPid === null ? 'not running' : `pid ${status.keeperPid}`}`);
}
