import { CockpitError, ExitCode } from '../../src/mux/base/errors.ts';
import type { Challenge, DecisionAction } from '../../src/mux/protocol/api/intent.ts';
import type { Connection } from '../../src/mux/protocol/connect.ts';
import { questionFor, reportOf } from '../../src/mux/protocol/decisions.ts';
import { situationOf } from '../../src/mux/ui/status.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { ask, isYes, showToPerson } from '../io/ask.ts';
import { withServer } from '../io/connect.ts';
import { print, warn } from '../io/output.ts';
import type { CommandHandler } from '../specs/spec.ts';

export function commandFor(action: DecisionAction): {
  run: CommandHandler<{ names: string[]; host: string | undefined }>;
} {
  return { run: ({ names, host }) => withServer({ host }, (server) => decide(server, action, names)) };
}

export async function decide(server: Connection, action: DecisionAction, refs: string[]): Promise<ExitCode> {
  const challenge = await server.call('intent.challenge', { action, sessions: refs });
  if (challenge.token === null) return carryOut(server, action, challenge, null);
  tell(challenge.sessions.map(situationOf));
  return carryOut(server, action, challenge, await confirm(action, challenge));
}

export async function carryOut(
  server: Connection,
  action: DecisionAction,
  challenge: Challenge,
  answer: string | null,
): Promise<ExitCode> {
  const { token } = challenge;
  const sessions = challenge.sessions.map(({ id }) => id);
  const outcomes = await server.call('intent.decide', { action, sessions, token, answer });
  for (const outcome of outcomes) {
    if (outcome.changed || outcome.problem === null) print(printableLine(reportOf(action, outcome)));
    if (outcome.problem !== null) warn(outcome.problem);
  }
  return outcomes.some(({ problem }) => problem !== null) ? ExitCode.failed : ExitCode.ok;
}

export function tell(lines: readonly string[]): void {
  for (const line of lines) showToPerson(`${printableLine(line)}\n`);
}

/** Resolves to what the person typed to agree, or to one of `others`. Throws at any other answer. */
export async function confirm(
  action: DecisionAction,
  { sessions, mustType }: Challenge,
  others: readonly string[] = [],
): Promise<string> {
  const demand = mustType === null ? '[y/N]' : `That is many closes in one minute, so type ${mustType} to go on:`;
  const answer = await ask(`${questionFor(action, sessions)} ${demand}`);
  // A "y" against the brake goes to the server all the same, which refuses it and keeps the record.
  if (isYes(answer) || answer.normalize().trim() === mustType) return answer;
  if (others.includes(answer.trim().toLowerCase())) return answer.trim().toLowerCase();
  throw notConfirmed();
}

export function notConfirmed(): CockpitError {
  return new CockpitError('not-confirmed', 'not confirmed; nothing was changed', ExitCode.refused);
}
