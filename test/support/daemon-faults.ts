import { existsSync, readFileSync } from 'node:fs';
import { logFile } from '../../src/mux/host/log.ts';
import type { Paths } from '../../src/mux/host/paths.ts';

/** An exception that nothing caught; or one that was caught and logged, but that only a bug can throw. */
const FAULT = /^\S+ \[\d+\] (uncaught|.*: (TypeError|ReferenceError)\b)/;

/** The faults in the logs of a state folder's daemons, each with its stack. */
export function daemonFaults(paths: Paths): string[] {
  return ['server', 'keeper', 'runner'].flatMap((daemon) =>
    [`${logFile(paths, daemon)}.old`, logFile(paths, daemon)]
      .flatMap((file) => (existsSync(file) ? readFileSync(file, 'utf8').split(/^(?=\d{4}-\S+ \[\d+\] )/m) : []))
      .filter((entry) => FAULT.test(entry))
      .map((entry) => `${daemon}: ${entry.trimEnd()}`),
  );
}
