import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytesOf, type CostlyOutput, fuzzedOutput, KNOWN_KINDS } from '../test/screen/costly-output.ts';
import { Sandbox } from '../test/support/sandbox.ts';
import { cockpit } from './race/contenders.ts';
import { LETTERS } from './race/events.ts';
import { usageOf } from './race/usage.ts';
import { figure, type Measurement, percentile } from './report.ts';

const SEED = Number(process.env.SEED ?? 1);
const FUZZED = 30;
const OUTPUT_LENGTH = 8_000_000;
const CROWD = 8;
const LINES_TYPED = 12;
const KEY_GAP_MS = 10;
const SETTLE_MS = 500;
const MAX_ECHO_MS = 50;
const MAX_GROWTH_MB = 50;

interface Harm {
  readonly echoMs: number;
  readonly growthMb: number;
}

/** With a keeper of its own, types in one pane while others print the output without end. A client shows the first of those. */
async function harmOf(output: CostlyOutput, panes = 1): Promise<Harm> {
  const box = new Sandbox();
  try {
    const file = join(box.root, 'output');
    writeFileSync(file, bytesOf(output, OUTPUT_LENGTH));
    const { start, attach } = cockpit(box);
    await start('quiet', 'echo READY; exec cat >/dev/null');
    for (let pane = 0; pane < panes; pane++) {
      await start(
        `loud${pane}`,
        `stty raw -echo; echo READY; until [ -e go ]; do sleep 0.1; done; while cat ${file}; do :; done`,
      );
    }
    const [typist, watcher] = [attach('quiet'), attach('loud0')];
    for (const probe of [typist, watcher]) {
      box.onClose(() => probe.close());
      await probe.shows('READY');
    }
    watcher.stopEmulating();
    await sleep(SETTLE_MS);
    const keeper = (await box.status()).keeperPid ?? 0;
    const before = usageOf(keeper).megabytes;
    writeFileSync(join(box.project, 'go'), '');

    const times: number[] = [];
    for (let line = 0; line < LINES_TYPED; line++) {
      for (const letter of LETTERS) {
        await sleep(KEY_GAP_MS);
        times.push(await typist.echo(letter));
      }
      typist.type('\r');
    }
    return { echoMs: percentile(times, 0.99), growthMb: usageOf(keeper).peakMegabytes - before };
  } finally {
    await box.close();
  }
}

function measurement(work: string, { echoMs, growthMb }: Harm, panes = 1): Measurement {
  const maxGrowth = MAX_GROWTH_MB * panes;
  return {
    work,
    cockpit: `${figure(echoMs, 'ms')}, ${figure(growthMb, 'MB')}`,
    target: `< ${MAX_ECHO_MS} ms, < ${maxGrowth} MB`,
    result: `${(echoMs / MAX_ECHO_MS).toFixed(2)}×, ${(growthMb / maxGrowth).toFixed(2)}×`,
    met: echoMs < MAX_ECHO_MS && growthMb < maxGrowth,
  };
}

/** One pane's echo at the 99th percentile, and the keeper's growth at its peak, beside costly output in another. */
export async function run(): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  for (const [kind, output] of Object.entries(KNOWN_KINDS))
    measurements.push(measurement(`Beside ${kind}`, await harmOf(output)));
  measurements.push(measurement(`Beside ${CROWD} panes of resets`, await harmOf(KNOWN_KINDS.resets, CROWD), CROWD));

  const harms: Harm[] = [];
  for (const output of fuzzedOutput(SEED, FUZZED)) harms.push(await harmOf(output));
  const worst = (of: keyof Harm): number => Math.max(...harms.map((harm) => harm[of]));
  const work = `Beside the worst of ${FUZZED} fuzzed outputs, seed ${SEED}`;
  return [...measurements, measurement(work, { echoMs: worst('echoMs'), growthMb: worst('growthMb') })];
}
