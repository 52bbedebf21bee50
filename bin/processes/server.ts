import { runDaemon } from '../../src/mux/host/daemon.ts';
import { startServer } from '../../src/mux/server/server.ts';

await runDaemon('server', startServer, { restartsOnFault: true });
