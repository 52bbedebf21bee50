import { pathsFor } from '../../src/mux/host/paths.ts';
import { stopServer } from '../../src/mux/protocol/stop.ts';
import { print } from '../output.ts';

export async function run(): Promise<void> {
  print((await stopServer(pathsFor(), { agents: true })) ? 'Stopped.' : 'Nothing was running.');
}
