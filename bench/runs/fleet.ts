import { events, logOf } from '../../test/runs/logs.ts';
import { Worker } from '../../test/runs/worker.ts';
import type { Sandbox } from '../../test/support/sandbox.ts';
import { until } from '../../test/support/wait.ts';
import type { Measurement } from '../report.ts';

const RUNS = 20;
const EVENTS = 5000;

/** Starts them all, lets them print at once, a line to a write, and kills the server while they do. */
export async function manyAtOnce(box: Sandbox, store: string): Promise<Measurement> {
  const worker = new Worker(box).withScriptedClaude();
  box.configure({ runs: { concurrency: RUNS } });
  await box.ok('server', 'restart');
  const [wait, go] = worker.gate();
  const runs = new Map<string, string[]>();
  for (let index = 0; index < RUNS; index++) {
    const log = events(`run-${index}`);
    const lines = [...Array.from({ length: EVENTS - 1 }, (_, step) => log.say(`Step ${step}`)), log.result()];
    const print = `while IFS= read -r line; do printf '%s\\n' "$line"; done < ${worker.file(logOf(lines))}`;
    runs.set(await worker.detach(wait, print), lines);
  }
  const server = await box.connect();
  const { pid } = await server.call('server.status', {});
  const newest = (): Promise<{ state: string; events: number }[]> => server.call('runs.list', { limit: RUNS });
  await until(async () => (await newest()).every(({ state }) => state === 'running'));
  go();
  await until(async () => (await newest()).some(({ events }) => events > 0));
  process.kill(pid, 'SIGKILL');

  let wrong = 0;
  for (const [id, lines] of runs) {
    await worker.ended(id);
    const stored = (await box.ok('runs', 'export', id)).split('\n').slice(0, -1);
    wrong += lines.filter((line, index) => line !== stored[index]).length + Math.max(0, stored.length - lines.length);
  }
  return {
    work: `${RUNS} runs at once, with the server killed, ${store}`,
    cockpit: `${(RUNS * EVENTS).toLocaleString('en')} events`,
    target: 'none lost or repeated',
    result: String(wrong),
    met: wrong === 0,
  };
}
