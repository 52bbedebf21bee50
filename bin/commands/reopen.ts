import { type ExitCode, usageError } from '../../src/mux/protocol/errors.ts';
import { withServer } from '../connect.ts';
import { print } from '../output.ts';
import type { Args } from '../spec.ts';
import type { reopenSpec } from '../specs/sessions.ts';
import { decide } from './decide.ts';

const UNITS: readonly (readonly [names: RegExp, milliseconds: number])[] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];
const PART = /(\d+(?:\.\d+)?) *([a-z]+) */gy;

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

/** Such as `30m`, `1h30m` or `2 days`, in milliseconds. */
export function parseDuration(given: string): number {
  const text = given.trim().toLowerCase();
  const parts = [...text.matchAll(PART)];
  const total = parts.reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN),
    0,
  );
  if (text !== '' && parts.map(([part]) => part).join('') === text && Number.isFinite(total)) return total;
  throw usageError('bad-duration', `--since needs a time with its unit, such as 30m, 2h or 1d, not "${given}"`);
}
