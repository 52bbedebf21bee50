import { causeOf, isPassingCause } from '../../intent/errors.ts';
import { RunError } from '../../replay/runs/errors.ts';
import { CockpitError, ExitCode, hasCode } from '../base/errors.ts';

/** The run store knows nothing of commands, so its failures get their exit codes here. */
function withExitCode(error: unknown): unknown {
  if (!(error instanceof RunError)) return error;
  const exitCode = error.code.startsWith('run-store-') ? ExitCode.failed : ExitCode.usage;
  return new CockpitError(error.code, error.message, exitCode);
}

/** Whether trying again may help: the store is away, a run was removed while being written, or the disk refused. */
export function isPassing(error: unknown): boolean {
  if (error instanceof RunError) return error.code === 'run-store-unavailable' || error.code === 'unknown-run';
  return error instanceof Error && (isPassingCause(causeOf(error)) || hasCode(error, 'LEVEL_IO_ERROR'));
}

/** Whether it is a bug, rather than something that the store or the system said. */
export function isBug(error: unknown): boolean {
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  return !(error instanceof RunError || error instanceof CockpitError || syscall || code.startsWith('LEVEL_'));
}

export function withExitCodes<H extends Record<string, (...args: never[]) => unknown>>(handlers: H): H {
  const wrapped = Object.entries(handlers).map(([name, handler]) => [
    name,
    async (...args: never[]): Promise<unknown> => {
      try {
        return await handler(...args);
      } catch (error) {
        throw withExitCode(error);
      }
    },
  ]);
  return Object.fromEntries(wrapped);
}
