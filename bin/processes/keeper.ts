import { runDaemon } from '../../src/mux/base/daemon.ts';
import { compileEagerly } from '../../src/mux/base/key-latency.ts';
import { collectGarbageEarly, Keeper } from '../../src/mux/keeper/keeper.ts';

void runDaemon('keeper', async (context) => {
  compileEagerly();
  collectGarbageEarly();
  const keeper = new Keeper(context);
  process.on('SIGTERM', () => void keeper.stop());
  return (socket) => keeper.accept(socket);
});
