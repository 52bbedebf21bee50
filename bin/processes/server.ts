import { runDaemon } from '../../src/mux/base/daemon.ts';
import { startServer } from '../../src/mux/server/server.ts';

await runDaemon('server', startServer, { restartsOnFault: true });
