// `close` and `done`: they say what is uncommitted and unmerged, and see to a worktree.
import { randomUUID } from 'node:crypto';
import { CockpitError, ExitCode, usageError } from '../../src/mux/base/errors.ts';
import type { WorkState } from '../../src/mux/protocol/api/finish.ts';
import type { Challenge } from '../../src/mux/protocol/api/intent.ts';
import type { SessionInfo } from '../../src/mux/protocol/api/sessions.ts';
import type { Connection } from '../../src/mux/protocol/connect.ts';
import { reportOf, wordFor } from '../../src/mux/protocol/decisions.ts';
import { canMerge, describeRemoval, findWork, hasUnmergedWork } from '../../src/mux/protocol/finishing.ts';
import { situationOf } from '../../src/mux/ui/status.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { ask, isYes } from '../io/ask.ts';
import { withServer } from '../io/connect.ts';
import { print, warn } from '../io/output.ts';
import type { doneSpec } from '../specs/sessions.ts';
import type { Args, CommandHandler } from '../specs/spec.ts';
import { carryOut, confirm, notConfirmed, tell } from './decide.ts';

type Action = 'close' | 'done';
type Options = Args<typeof doneSpec>;

interface Finishing {
  readonly server: Connection;
  readonly action: Action;
  readonly session: SessionInfo;
  readonly work: WorkState;
}

interface Plan {
  readonly merge: string | null;
  readonly remove: boolean;
  /** The person has said to go ahead already. */
  readonly isAgreed: boolean;
}

export function commandFor(action: Action): { run: CommandHandler<Options> } {
  return { run: (options) => withServer({ host: options.host }, (server) => finish(server, action, options)) };
}

async function finish(server: Connection, action: Action, options: Options): Promise<ExitCode> {
  const { names, merge, message, 'remove-worktree': remove } = options;
  if (message !== undefined && !merge) throw usageError('usage', '--message needs --merge');
  if ((merge || remove) && names.length > 1)
    throw usageError('usage', '--merge and --remove-worktree take one session at a time');
  const challenge = await server.call('intent.challenge', { action, sessions: names });
  if (challenge.token === null && !merge && !remove) return carryOut(server, action, challenge, null);

  const found = await Promise.all(challenge.sessions.map((session) => findWork(server, session)));
  const lines = challenge.sessions.flatMap((session, at) => [situationOf(session), ...(found[at]?.lines ?? [])]);
  const [session, work] = [challenge.sessions[0], found[0]?.work];
  const finishing = session && work?.isWorktree && found.length === 1 ? { server, action, session, work } : undefined;
  if (!finishing && (merge || remove)) {
    throw usageError('no-worktree', (!work && found[0]?.lines[0]) || `${session?.name} has no worktree of its own`);
  }
  if (challenge.token !== null) tell(lines);
  if (!finishing) return carryOut(server, action, challenge, await confirm(action, challenge));
  if (!merge && !remove) return offer(finishing, challenge);
  if (merge) await checkMerge(finishing, challenge.token !== null);
  return finishWorktree(finishing, {
    merge: merge ? (message ?? finishing.work.message) : null,
    remove,
    isAgreed: false,
  });
}

async function offer(finishing: Finishing, challenge: Challenge): Promise<ExitCode> {
  const { server, action, work } = finishing;
  const choices = {
    ...(canMerge(work) && { m: `merges it into ${work.target}` }),
    ...(work.sharedWith.length === 0 && { r: 'removes it' }),
  };
  tell([
    `${['"y" keeps the worktree', ...Object.entries(choices).map(([key, meaning]) => `"${key}" ${meaning}`)].join('; ')}.`,
  ]);
  const answer = await confirm(action, challenge, Object.keys(choices));
  if (answer === challenge.mustType || !(answer in choices)) return carryOut(server, action, challenge, answer);
  if (answer === 'r') return finishWorktree(finishing, { merge: null, remove: true, isAgreed: true });
  await checkMerge(finishing, true);
  const merge = work.uncommitted > 0 ? await ask(`Commit message [${work.message}]:`) : '';
  const remove = work.sharedWith.length === 0 && isYes(await ask('Remove the worktree afterwards? [y/N]'));
  return finishWorktree(finishing, { merge, remove, isAgreed: true });
}

/** Throws if it cannot be merged, after offering a person to hand that to the agent. */
async function checkMerge({ server, session, work }: Finishing, hasPerson: boolean): Promise<void> {
  const obstacle = hasUnmergedWork(work) && (await server.call('finish.obstacle', { session: session.id }));
  if (!obstacle) return;
  if (hasPerson) tell([`It cannot be merged: ${obstacle.cause}. The agent could be told: ${obstacle.job}`]);
  const isHandedOver = hasPerson && isYes(await ask(`Hand that job to ${session.name}? [y/N]`));
  if (isHandedOver)
    await server.call('agent.send', { session: session.id, id: randomUUID(), text: obstacle.job, seen: session.seen });
  const outcome = isHandedOver ? `${session.name} has been asked to see to it` : 'nothing was changed';
  throw new CockpitError('cannot-merge', `cannot merge: ${obstacle.cause}; ${outcome}`);
}

async function finishWorktree(
  { server, action, session, work }: Finishing,
  { merge, remove, isAgreed }: Plan,
): Promise<ExitCode> {
  const challenge = await server.call('finish.challenge', { session: session.id, action });
  const { token, mustType } = challenge;
  let answer: string | null = 'y';
  if (remove && merge === null && hasUnmergedWork(work)) answer = await typedName(session, work);
  else if (token !== null && (!isAgreed || mustType !== null)) {
    if (merge !== null && canMerge(work))
      tell([
        `It will be ${work.uncommitted > 0 ? `committed as "${merge || work.message}", and ` : ''}merged into ${work.target}.`,
      ]);
    if (remove) tell(['The worktree will be removed, with any files that git ignores.']);
    answer = await confirm(action, { ...challenge, sessions: [session] });
  }
  const request = { session: session.id, action, token, answer, fingerprint: work.fingerprint, merge, remove };
  const { outcome, report } = await server.call('finish.decide', request);
  print(
    printableLine(
      [reportOf(action, { ...outcome, session: { ...session, desired: outcome.session.desired } }), ...report].join(
        '; ',
      ),
    ),
  );
  if (outcome.problem !== null) warn(outcome.problem);
  return outcome.problem === null ? ExitCode.ok : ExitCode.failed;
}

/** With no terminal nobody is asked, and the server refuses. */
async function typedName(session: SessionInfo, work: WorkState): Promise<string | null> {
  if (!process.stdin.isTTY) return null;
  tell([describeRemoval(work)]);
  const answer = await ask(`Type ${wordFor([session])} to go on:`);
  if (answer.normalize().trim() !== wordFor([session])) throw notConfirmed();
  return answer;
}
