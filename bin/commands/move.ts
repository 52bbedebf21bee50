import { resolve } from 'node:path';
import { CockpitError, DISCONNECTED, ExitCode, hasCode } from '../../src/mux/base/errors.ts';
import type { MovePlan, MoveProgress } from '../../src/mux/protocol/api/moves.ts';
import type { Connection } from '../../src/mux/protocol/connect.ts';
import { HOST_AWAY } from '../../src/mux/protocol/connection-errors.ts';
import { isYes } from '../../src/mux/protocol/decisions.ts';
import { folderQuestion, moveQuestion, progressOf } from '../../src/mux/protocol/move-words.ts';
import { situationOf } from '../../src/mux/ui/status.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { ask } from '../io/ask.ts';
import { withServer } from '../io/connect.ts';
import { print, warn } from '../io/output.ts';
import type { moveSpec } from '../specs/hosts.ts';
import type { Args } from '../specs/spec.ts';
import { notConfirmed, tell } from './decide.ts';

export function run(args: Args<typeof moveSpec>): Promise<number> {
  const { name, to: host } = args;
  return withServer({}, async (server) => {
    let cwd = args.cwd !== undefined && host === 'here' && !args.cwd.startsWith('~') ? resolve(args.cwd) : args.cwd;
    const makePlan = (): Promise<MovePlan> => server.call('move.plan', { session: name, host, cwd });
    let plan = await makePlan().catch(async (error) => {
      if (!hasCode(error, 'host-not-added') || !(await addHost(server, host))) throw error;
      return makePlan();
    });
    if (plan.landing?.isGuess && plan.token !== null) {
      tell([folderQuestion(plan, host)]);
      cwd = (await ask(`Folder [${plan.landing.folder}]:`)).trim() || plan.landing.folder;
      plan = await makePlan();
    }

    const { session, token, isBusy } = plan;
    const mayChoose = isBusy && !args.interrupt;
    let choice = 'y';
    if (token !== null) {
      tell([
        situationOf(session),
        ...plan.lines,
        ...(mayChoose ? ['With y it finishes its turn first; with i it is interrupted, and told to go on there.'] : []),
      ]);
      choice = (await ask(`${moveQuestion(plan, host)} ${mayChoose ? '[y/i/N]' : '[y/N]'}`)).trim().toLowerCase();
      if (!isYes(choice) && !(mayChoose && choice === 'i')) throw notConfirmed();
    }

    const request = {
      session: session.id,
      host,
      cwd,
      token,
      answer: token && 'y',
      interrupt: args.interrupt || choice === 'i',
    };
    const status = (text: string): void => void (process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`));
    let code: number = ExitCode.failed;
    const onProgress = (progress: MoveProgress): void => {
      const words = printableLine(progressOf(progress, session.name, host));
      status(progress.step === 'done' ? '' : `${words}…`);
      if (progress.step !== 'done') return;
      print(words);
      if (progress.problem === null) code = ExitCode.ok;
    };
    await server.subscribe('move.run', request, onProgress).done.catch((error) => {
      status('');
      throw hasCode(error, DISCONNECTED)
        ? new CockpitError(DISCONNECTED, 'the server here has gone; run the same command again to finish the move')
        : error;
    });
    return code;
  });
}

/** A session on a host that is not added would be out of sight. Says whether it was added now. */
async function addHost(server: Connection, host: string): Promise<boolean> {
  if (host === 'here' || (await server.call('hosts.list', {})).some((each) => each.host === host)) return false;
  const { connected, trouble } = await server.call('hosts.add', { host });
  if (!connected) {
    await server.call('hosts.remove', { host });
    throw new CockpitError(HOST_AWAY, trouble ?? `${host} has not answered`);
  }
  warn(`${host} is now an added host`);
  return true;
}
