import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Network } from '../../test/support/network.ts';
import { fillStore } from '../intent/fill.ts';
import { figure, type Measurement } from '../report.ts';

const ENTRIES = 100_000;
const MAX_IDLE_BYTES = 2000;

/** Bytes are counted both ways on ssh's standard input and output: before compression, and without its own login. */
export async function sync(net: Network): Promise<Measurement[]> {
  const [desk, laptop] = [await net.host('desk'), await net.host('laptop')];
  await fillStore(desk.paths, ENTRIES);
  await laptop.ok('sync', 'desk');

  const [up, down] = [join(laptop.root, 'up'), join(laptop.root, 'down')];
  laptop.env.COCKPIT_SSH = join(laptop.bin, 'counting-ssh');
  writeFileSync(laptop.env.COCKPIT_SSH, `#!/bin/sh\ntee '${up}' | '${net.sshd.ssh}' "$@" | tee '${down}'\n`, {
    mode: 0o700,
  });
  const bytesMoved = async (expected: number): Promise<number> => {
    const { received } = JSON.parse(await laptop.ok('sync', 'desk', '--json'));
    if (received !== expected) throw new Error(`the sync brought ${received} entries, not ${expected}`);
    return statSync(up).size + statSync(down).size;
  };
  const idle = await bytesMoved(0);
  await desk.script('one-more', 'exec cat');
  const one = await bytesMoved(1);

  const entries = figure(ENTRIES, 'entries');
  return [
    {
      work: `Sync with nothing new, ${entries}`,
      cockpit: figure(idle, 'bytes'),
      peer: `with one new entry ${figure(one, 'bytes')}`,
      target: '< 2 KB',
      result: figure(idle / 1000, 'KB'),
      met: idle < MAX_IDLE_BYTES,
    },
  ];
}
