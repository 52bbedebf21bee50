export const ExitCode = { ok: 0, failed: 1, usage: 2, refused: 3 } as const;
export type ExitCode = (typeof ExitCode)[keyof typeof ExitCode];

/** A failure that a person can act on: a stable code, a one-line cause, and the exit code of the command that met it. */
export class CockpitError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly exitCode: ExitCode = ExitCode.failed,
  ) {
    super(message);
  }
}

export function usageError(code: string, message: string): CockpitError {
  return new CockpitError(code, message, ExitCode.usage);
}

/** The code of a call or stream whose connection ended first. It may or may not have taken effect. */
export const DISCONNECTED = 'disconnected';

/** The code of a request to a daemon that hangs. The message names the process and the remedy. */
export const UNRESPONSIVE = 'unresponsive';

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
