import { RunError } from '../../../replay/runs/errors.ts';
import { CockpitError, ExitCode } from '../../protocol/errors.ts';

/** The run store knows nothing of commands, so its failures get their exit codes here. */
function withExitCode(error: unknown): unknown {
  if (!(error instanceof RunError)) return error;
  const exitCode = error.code === 'run-store-unavailable' ? ExitCode.failed : ExitCode.usage;
  return new CockpitError(error.code, error.message, exitCode);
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
