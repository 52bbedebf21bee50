import { availableParallelism } from 'node:os';
import { walkOffline } from '../test/walk/walk.ts';
import type { Measurement } from './report.ts';

/** SEED and COUNT change the walk, SHRINK=0 leaves a failure as it was found, and STEPS walks one again. */
export async function run(): Promise<Measurement[]> {
  const { SEED = '1', COUNT = '2000', STEPS, SHRINK } = process.env;
  const plan = {
    seed: Number(SEED),
    count: Number(COUNT),
    steps: STEPS?.split(', '),
    shrink: SHRINK !== '0' && !STEPS,
  };
  const { taken, announced, failures, silent } = await walkOffline({
    ...plan,
    jobs: availableParallelism(),
    verbose: true,
  });
  for (const announcement of announced) console.log(`Announced in ${announcement}`);
  for (const failure of failures) console.log(`${failure}\n`);
  const result = `${silent} silently, ${failures.length - silent} refused needlessly, ${announced.length} announced`;
  return [
    {
      work: `Steps out of step, seed ${SEED}`,
      cockpit: `${taken} steps`,
      target: '0 silently, 0 refused',
      result,
      met: failures.length === 0,
    },
  ];
}
