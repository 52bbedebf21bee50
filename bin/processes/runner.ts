import { runDaemon } from '../../src/mux/host/daemon.ts';
import { startRunner } from '../../src/mux/runner/main.ts';

await runDaemon('runner', startRunner);
