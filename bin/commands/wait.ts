import { CockpitError, usageError } from '../../src/mux/base/errors.ts';
import type { AgentState } from '../../src/mux/protocol/api/agents.ts';
import type { Status } from '../../src/mux/protocol/api/sessions.ts';
import { withLink } from '../io/link.ts';
import { listedSession } from '../io/listed-session.ts';
import { print, printJson } from '../io/output.ts';
import type { waitSpec } from '../specs/agents.ts';
import type { Args } from '../specs/spec.ts';

const STATUSES: readonly Status[] = ['starting', 'idle', 'working', 'waiting', 'asleep', 'exited'];
/** The longest delay that a timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** However short the timeout, the status gets this long to arrive once. */
const FIRST_REPLY_MS = 2000;

export async function run({ name, host, timeout, background, json, for: given }: Args<typeof waitSpec>): Promise<void> {
  const wanted = given.split(',').map((word) => word.trim().toLowerCase());
  const unknown = wanted.find((word) => !STATUSES.some((status) => status === word));
  if (unknown !== undefined) throw usageError('usage', `--for takes ${STATUSES.join(', ')}; not "${unknown}"`);
  if (timeout !== undefined && !(timeout >= 0)) throw usageError('usage', '--timeout takes a number of seconds');

  const expiry = new AbortController();
  const startedAt = performance.now();
  let last: AgentState | undefined;
  let hasReached = false;
  const giveUpAfter = (ms: number): NodeJS.Timeout => {
    const giveUp = (): void => {
      if (hasReached) return;
      const state = last ? `is still ${last.status}` : 'has not been heard from';
      const cause = last ? '' : `: ${host ?? 'the server'} has not answered`;
      expiry.abort(new CockpitError('timeout', `${name} ${state} after ${timeout} s${cause}`));
    };
    return setTimeout(giveUp, Math.min(Math.max(0, startedAt + ms - performance.now()), MAX_TIMEOUT_MS)).unref();
  };
  // A timeout of 0 asks for the status once, however long connecting takes.
  if (timeout) giveUpAfter(Math.max(timeout * 1000, FIRST_REPLY_MS));

  await withLink({ host, readOnly: true, signal: expiry.signal }, async (link) => {
    const reached = await new Promise<AgentState>((resolve, reject) => {
      const onState = (state: AgentState): void => {
        const { status } = state;
        if (wanted.includes(status) && !(status === 'idle' && background && state.background > 0)) resolve(state);
        else if (status === 'exited') reject(new CockpitError('exited', `${name} has exited`));
        else if (timeout !== undefined && !last) giveUpAfter(timeout * 1000);
        last = state;
      };
      link.follow('agent.state', () => ({ session: name }), onState).done.catch(reject);
    });
    hasReached = true;
    if (json) printJson(listedSession(await link.callUntilAnswered('sessions.get', { session: name }), reached));
    else if (wanted.length > 1) print(reached.status);
  });
}
