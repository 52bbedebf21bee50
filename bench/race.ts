import { join } from 'node:path';
import { Sandbox } from '../test/support/sandbox.ts';
import { type Contender, cockpit, tmux, zellij } from './race/contenders.ts';
import { attachTime, echoTimes, echoTimesUnderFlood, flood, writeFlood } from './race/events.ts';
import { type Measurement, median, percentile, ratio } from './report.ts';

/** Cockpit, tmux and zellij, each through its real client on a real PTY. */
export async function run(): Promise<Measurement[]> {
  const box = new Sandbox();
  try {
    const file = join(box.root, 'flood.txt');
    writeFlood(file);
    const peers = { tmux: await tmux(box), zellij: await zellij(box) };
    for (const [name, peer] of Object.entries(peers))
      if (!peer) console.log(`${name} is not on PATH, and is left out.\n`);
    const us = cockpit(box);
    const all = [us, peers.tmux, peers.zellij].filter((contender) => contender !== undefined);

    const each = async <T>(
      who: readonly Contender[],
      event: (contender: Contender) => Promise<T>,
    ): Promise<Map<Contender, T>> => {
      const results = new Map<Contender, T>();
      for (const contender of who) results.set(contender, await event(contender));
      return results;
    };
    const echoes = await echoTimes(all, 'echo');
    const floods = await each(all, (contender) => flood(contender, file));
    const attaches = await each(all, (contender) => attachTime(contender, file));
    const loaded = await each(
      all.filter((contender) => contender !== peers.zellij),
      (contender) => echoTimesUnderFlood(contender, file),
    );

    const against = (
      peer: Contender | undefined,
      atMost: number,
      [work, unit]: [string, string],
      value: (contender: Contender) => number | undefined,
    ): Measurement[] =>
      peer
        ? [ratio(work, unit, value(us) ?? Number.NaN, { name: peer.name, value: value(peer) ?? Number.NaN }, atMost)]
        : [];
    const echo = (contender: Contender): number => median(echoes[all.indexOf(contender)] ?? []);
    return [
      ...against(peers.tmux, 3, ['Key to echo, median', 'ms'], echo),
      ...against(peers.zellij, 0.25, ['Key to echo, median', 'ms'], echo),
      ...all.slice(1).flatMap((peer) => against(peer, 1, ['16 MB of coloured output', 'ms'], (c) => floods.get(c)?.ms)),
      ...against(peers.tmux, 2, ['Bytes sent in that flood', 'KB'], (c) => (floods.get(c)?.bytes ?? Number.NaN) / 1024),
      ...against(peers.zellij, 1.5, ['Attach, until the screen is drawn', 'ms'], (c) => attaches.get(c)),
      ...against(peers.tmux, 3, ['Key to echo beside a hidden flood, 95th percentile', 'ms'], (c) =>
        percentile(loaded.get(c) ?? [], 0.95),
      ),
    ];
  } finally {
    await box.close();
  }
}
