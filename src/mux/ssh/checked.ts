import { validatorOf } from '../../transcript/records/validator.ts';
import { CockpitError } from '../base/errors.ts';
import { type CockpitApi, cockpitApi } from '../protocol/api/index.ts';
import type { CallMethod, StreamMethod } from '../protocol/api/table.ts';
import type { Connection } from '../protocol/connect.ts';
import { SshFailure } from '../protocol/ssh-errors.ts';
import { harmlessDiff, harmlessHistory } from './harmless-screens.ts';

/** Screens are painted cell by cell with no further look at their text, so theirs is made safe here. */
const CLEANERS: Partial<Record<keyof CockpitApi, (value: never) => unknown>> = {
  'panes.watch': harmlessDiff,
  'panes.history': harmlessHistory,
};

/** The same connection, which fails a call or a stream when what comes back is not what the API describes. */
export function checked(connection: Connection, host: string): Connection {
  function check<T>(name: keyof CockpitApi, value: T): T {
    const method: CallMethod | StreamMethod = cockpitApi[name];
    const validate = validatorOf('event' in method ? method.event : method.result);
    // JSON Schema has no word for bytes.
    const isValid = name === 'runs.export' ? value instanceof Uint8Array : validate(value);
    if (isValid) return (CLEANERS[name]?.(value as never) ?? value) as T;
    const problem = validate.errors?.[0];
    throw new CockpitError(
      SshFailure.badReply,
      `${host} sent a bad "${name}" (${problem?.instancePath.slice(0, 80) || 'it'} ${problem?.message ?? 'must be bytes'}); install the same version of cockpit on both`,
    );
  }

  return {
    welcome: check('hello', connection.welcome),
    closed: connection.closed,
    get lastHeard() {
      return connection.lastHeard;
    },
    close: () => connection.close(),
    notify: (name, params) => connection.notify(name, params),
    call: async (name, params) => check(name, await connection.call(name, params)),
    subscribe: (name, params, onEvent) => connection.subscribe(name, params, (event) => onEvent(check(name, event))),
  };
}
