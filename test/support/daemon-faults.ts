import { DAEMONS } from '../../src/mux/base/dial.ts';
import { logEntries } from '../../src/mux/base/log.ts';
import type { Paths } from '../../src/mux/base/paths.ts';

/** An exception that nothing caught; or one that was caught and logged, but that only a bug can throw. */
const FAULT = /^(uncaught|.*: (TypeError|ReferenceError)\b)/;

/** The faults in the logs of a state folder's daemons, each with its stack. */
export function daemonFaults(paths: Paths): string[] {
  return DAEMONS.flatMap((daemon) =>
    logEntries(paths, daemon).flatMap(({ message }) => (FAULT.test(message) ? `${daemon}: ${message}` : [])),
  );
}
