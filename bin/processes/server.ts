import { runDaemon } from '../../src/mux/base/daemon.ts';
import { startServer } from '../../src/mux/server/server.ts';

void runDaemon('server', startServer, { restartsOnFault: true });
