import { causeOf, isPassingCause } from '../../intent/errors.ts';
import { RunError } from '../../replay/runs/errors.ts';
import { CockpitError, hasCode } from '../base/errors.ts';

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
