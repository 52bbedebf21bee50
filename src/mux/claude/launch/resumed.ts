import { findFlag, parseArguments } from './arguments.ts';

/** The conversation that a command line names to go on in. A fork only reads the one that it names. */
export function resumedBy(command: readonly string[]): string | undefined {
  const parsed = parseArguments(command.slice(1));
  return findFlag(parsed, '--fork-session') ? undefined : findFlag(parsed, '--resume')?.value;
}
