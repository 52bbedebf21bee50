import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../report.ts';
import type { Contender } from './contenders.ts';
import type { Probe } from './probe.ts';

const FLOOD_BYTES = 16 * 1024 * 1024;
const KEYS = 480;
/** Faster than anyone types, and slow enough that each key finds the processes asleep, as a person's does. */
const KEY_GAP_MS = 25;
/** No escape sequence holds these, so one in the output can only be the echo. */
export const LETTERS = [...'αβγδεζηθικλμνξοπρστυφχψω'];
const ROUNDS = 7;
const ATTACHES = 11;
/** Lets start-up work finish, which would otherwise be timed as part of what follows. */
const SETTLE_MS = 1000;

/** Lines like a build's log, each word in its own colour. */
export function writeFlood(file: string): void {
  const lines: string[] = [];
  for (let bytes = 0, line = 0; bytes < FLOOD_BYTES; line++) {
    const words = Array.from(
      { length: 8 },
      (_, word) => `\x1b[38;5;${(line + word * 31) % 256}mmodule-${(line * 7 + word) % 9973}`,
    );
    lines.push(`${String(line).padStart(7)} ${words.join(' ')}\x1b[0m\n`);
    bytes += lines.at(-1)?.length ?? 0;
  }
  writeFileSync(file, lines.join(''));
}

/** Milliseconds for each key. The contenders take turns, so that a noisy moment falls on all alike. */
export async function echoTimes(
  contenders: readonly Contender[],
  session: string,
  arrange?: (probe: Probe) => Promise<unknown>,
): Promise<number[][]> {
  const probes = [];
  for (const contender of contenders) {
    await contender.start(session, 'echo READY; exec cat >/dev/null');
    const probe = contender.attach(session);
    probes.push(probe);
    await probe.shows('READY');
    await arrange?.(probe);
  }
  await sleep(SETTLE_MS);
  const times = probes.map((): number[] => []);
  for (let line = 0; line < KEYS / LETTERS.length; line++) {
    for (const [index, probe] of probes.entries()) {
      for (const letter of LETTERS) {
        await sleep(KEY_GAP_MS);
        times[index]?.push(await probe.echo(letter));
      }
      probe.type('\x15');
    }
  }
  for (const probe of probes) await probe.close();
  for (const contender of contenders) await contender.end(session);
  return times;
}

export async function echoTimesUnderFlood(contender: Contender, floodFile: string): Promise<number[]> {
  await contender.start('hidden', `echo READY; sleep 1; while cat ${floodFile}; do :; done`);
  const [times = []] = await echoTimes([contender], 'shown');
  await contender.end('hidden');
  return times;
}

/** Each contender's rounds, which they take by turns. */
export async function floods(contenders: readonly Contender[], file: string): Promise<{ ms: number; bytes: number }[]> {
  const sides = [];
  for (const contender of contenders) {
    await contender.start('flood', `echo READY; while read round; do cat ${file}; echo "END-OF-$round"; done`);
    const probe = contender.attach('flood');
    await probe.shows('READY');
    sides.push({ probe, ms: [] as number[], bytes: [] as number[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { probe, ms, bytes } of sides) {
      await sleep(SETTLE_MS / 2);
      const [start, before] = [performance.now(), probe.bytes];
      probe.type(`${round}\r`);
      ms.push((await probe.shows(`END-OF-${round}`)) - start);
      bytes.push(probe.bytes - before);
    }
  }
  for (const { probe } of sides) await probe.close();
  for (const contender of contenders) await contender.end('flood');
  return sides.map(({ ms, bytes }) => ({ ms: median(ms), bytes: median(bytes) }));
}

/** A way to attach, and the text that is on screen so many times once all is drawn. */
export type Attaching = readonly [attach: () => Probe, text: string, times?: number];

/** The median for each way. They take turns, and each client stays a moment, as a person's would. */
export async function attachTimes(ways: readonly Attaching[]): Promise<number[]> {
  const times = ways.map((): number[] => []);
  for (let round = 0; round < ATTACHES; round++) {
    for (const [index, [attach, text, count]] of ways.entries()) {
      await sleep(SETTLE_MS / 5);
      const probe = attach();
      times[index]?.push((await probe.shows(text, count)) - probe.startedAt);
      await sleep(SETTLE_MS * 0.6);
      await probe.close();
    }
  }
  return times.map(median);
}
