import { parseDuration } from '../../src/mux/base/duration.ts';
import { type ExitCode, usageError } from '../../src/mux/base/errors.ts';
import { withServer } from '../io/connect.ts';
import { print } from '../io/output.ts';
import type { reopenSpec } from '../specs/sessions.ts';
import type { Args } from '../specs/spec.ts';
import { decide } from './decide.ts';

export async function run({ names, since, host }: Args<typeof reopenSpec>): Promise<ExitCode | undefined> {
  if (names.length > 0 === (since !== undefined)) {
    throw usageError('usage', 'give either the names of sessions or --since, such as --since 30m');
  }
  const milliseconds = since === undefined ? undefined : parseDuration(since);
  return withServer({ host }, async (server) => {
    if (milliseconds === undefined) return decide(server, 'reopen', names);
    const ids = (await server.call('intent.closedWithin', { milliseconds })).map(({ id }) => id);
    if (ids.length > 0) return decide(server, 'reopen', ids);
    print('Nothing was closed in that time.');
    return undefined;
  });
}
