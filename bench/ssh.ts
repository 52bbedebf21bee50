import { Network } from '../test/support/network.ts';
import type { Measurement } from './report.ts';
import { cuts } from './ssh/cuts.ts';
import { flood } from './ssh/flood.ts';
import { sync } from './ssh/sync.ts';

export async function run(): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  for (const measure of [cuts, flood, sync]) {
    const net = await Network.start();
    measurements.push(...(await measure(net).finally(() => net.close())));
  }
  return measurements;
}
