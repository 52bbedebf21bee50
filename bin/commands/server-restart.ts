import { pathsFor } from '../../src/mux/base/paths.ts';
import { stopServer } from '../../src/mux/protocol/stop-server.ts';
import { withServer } from '../io/connect.ts';
import { print, warn } from '../io/output.ts';

export async function run(): Promise<void> {
  await stopServer(pathsFor(), { agents: false, report: warn });
  const { pid } = await withServer({}, (server) => server.call('server.status', {}));
  print(`The server is running again, as pid ${pid}.`);
}
