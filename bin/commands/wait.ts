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

export async function run({ name, host, timeout, background, for: given }: Args<typeof waitSpec>): Promise<void> {
  const wanted = given.split(',').map((word) => word.trim().toLowerCase());
  const unknown = wanted.find((word) => !STATUSES.some((status) => status === word));
  if (unknown !== undefined) throw usageError('usage', `--for takes ${STATUSES.join(', ')}; not "${unknown}"`);
  if (timeout !== undefined && !(timeout >= 0)) throw usageError('usage', '--timeout takes a number of seconds');

  const reached = await withLink({ host, readOnly: true }, async (link) => {
    let last: AgentState | undefined;
    let timer: NodeJS.Timeout | undefined;
    return new Promise<Status>((resolve, reject) => {
      const onState = (state: AgentState): void => {
        const { status } = state;
        const isFirst = last === undefined;
        last = state;
        if (wanted.includes(status) && !(status === 'idle' && background && state.background > 0)) resolve(status);
        else if (status === 'exited') reject(new CockpitError('exited', `${name} has exited`));
        else if (isFirst && timeout !== undefined) {
          const giveUp = (): void =>
            reject(new CockpitError('timeout', `${name} is still ${last?.status} after ${timeout} s`));
          timer = setTimeout(giveUp, Math.min(timeout * 1000, MAX_TIMEOUT_MS)).unref();
        }
      };
      link.follow('agent.state', () => ({ session: name }), onState).done.catch(reject);
    }).finally(() => clearTimeout(timer));
  });
  if (wanted.length > 1) print(reached);
}
