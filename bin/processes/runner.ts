import { runDaemon } from '../../src/mux/base/daemon.ts';
import { startRunner } from '../../src/mux/runs/runner.ts';

void runDaemon('runner', startRunner);
