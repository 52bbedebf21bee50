import { pathsFor } from '../../src/mux/base/paths.ts';
import { stopServer } from '../../src/mux/protocol/stop-server.ts';
import { print, warn } from '../io/output.ts';

export async function run(): Promise<void> {
  print((await stopServer(pathsFor(), { agents: true, report: warn })) ? 'Stopped.' : 'Nothing was running.');
}
