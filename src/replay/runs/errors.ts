export type RunErrorCode =
  'bad-run-store' | 'run-store-unavailable' | 'run-store-damaged' | 'unknown-run' | 'ambiguous-run' | 'bad-cursor';

/** A stable code, and a one-line cause that never holds a password. */
export class RunError extends Error {
  constructor(
    readonly code: RunErrorCode,
    message: string,
  ) {
    super(message);
  }
}
