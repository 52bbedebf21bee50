import type { AgentState } from '../../src/mux/protocol/api/agents.ts';
import type { Status } from '../../src/mux/protocol/api/sessions.ts';
import { CockpitError, usageError } from '../../src/mux/protocol/errors.ts';
import { withLink } from '../link.ts';
import { print } from '../output.ts';
import type { Args } from '../spec.ts';
import type { waitSpec } from '../specs/agents.ts';

const STATUSES: readonly Status[] = ['starting', 'idle', 'working', 'waiting', 'asleep', 'exited'];
/** The longest delay that a timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** However short the timeout, the status gets this long to arrive once. */
const FIRST_REPLY_MS = 10_000;

export async function run({ name, host, timeout, background, for: given }: Args<typeof waitSpec>): Promise<void> {
  const wanted = given.split(',').map((word) => word.trim().toLowerCase());
  const unknown = wanted.find((word) => !STATUSES.some((status) => status === word));
  if (unknown !== undefined) throw usageError('usage', `--for takes ${STATUSES.join(', ')}; not "${unknown}"`);
  if (timeout !== undefined && !(timeout >= 0)) throw usageError('usage', '--timeout takes a number of seconds');

  const reached = await withLink({ host, readOnly: true }, (link) => {
    let last: AgentState | undefined;
    return new Promise<Status>((resolve, reject) => {
      const giveUp = (): void => {
        const state = last ? `is still ${last.status}` : 'has not been heard from';
        reject(new CockpitError('timeout', `${name} ${state} after ${timeout} s`));
      };
      const deadline = performance.now() + (timeout ?? Infinity) * 1000;
      const giveUpAt = (time: number): NodeJS.Timeout =>
        setTimeout(giveUp, Math.min(Math.max(0, time - performance.now()), MAX_TIMEOUT_MS)).unref();
      const unanswered =
        timeout === undefined ? undefined : giveUpAt(Math.max(deadline, performance.now() + FIRST_REPLY_MS));
      const onState = (state: AgentState): void => {
        const { status } = state;
        if (wanted.includes(status) && !(status === 'idle' && background && state.background > 0)) resolve(status);
        else if (status === 'exited') reject(new CockpitError('exited', `${name} has exited`));
        else if (unanswered && !last) giveUpAt(deadline);
        last = state;
      };
      link.follow('agent.state', () => ({ session: name }), onState).done.catch(reject);
    });
  });
  if (wanted.length > 1) print(reached);
}
