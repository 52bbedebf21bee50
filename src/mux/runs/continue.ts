import { type Environment, paneEnvironment } from '../claude/launch/environment.ts';
import { locateClaude } from '../claude/launch/program.ts';

/** One run that takes its prompt on standard input and prints stream-json. */
export function headlessLaunch(
  env: Environment,
  extra: readonly string[],
): { command: string[]; env: Record<string, string> } {
  const command = [locateClaude(env), '-p', '--output-format', 'stream-json', '--verbose', ...extra];
  return { command, env: paneEnvironment(env) };
}

/** The command of a session that goes on with a run's conversation. */
export function resumeCommand(conversationId: string): string[] {
  return ['claude', '--resume', conversationId];
}
