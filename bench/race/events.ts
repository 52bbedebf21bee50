import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../report.ts';
import type { Contender } from './contenders.ts';

const FLOOD_BYTES = 16 * 1024 * 1024;
const KEYS = 480;
/** Faster than anyone types, and slow enough that each key finds the processes asleep, as a person's does. */
const KEY_GAP_MS = 25;
/** No escape sequence holds these, so one in the output can only be the echo. */
export const LETTERS = [...'αβγδεζηθικλμνξοπρστυφχψω'];
const ROUNDS = 5;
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
export async function echoTimes(contenders: readonly Contender[], session: string): Promise<number[][]> {
  const probes = [];
  for (const contender of contenders) {
    await contender.start(session, 'echo READY; exec cat >/dev/null');
    probes.push(contender.attach(session));
    await probes.at(-1)?.shows('READY');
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
  await contender.start('hidden', `while cat ${floodFile}; do :; done`);
  const [times = []] = await echoTimes([contender], 'shown');
  await contender.end('hidden');
  return times;
}

export async function flood(contender: Contender, file: string): Promise<{ ms: number; bytes: number }> {
  await contender.start('flood', `echo READY; while read round; do cat ${file}; echo "END-OF-$round"; done`);
  const probe = contender.attach('flood');
  await probe.shows('READY');
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(SETTLE_MS);
    const [start, before] = [performance.now(), probe.bytes];
    probe.type(`${round}\r`);
    rounds.push({ ms: (await probe.shows(`END-OF-${round}`)) - start, bytes: probe.bytes - before });
  }
  await probe.close();
  await contender.end('flood');
  return { ms: median(rounds.map(({ ms }) => ms)), bytes: median(rounds.map(({ bytes }) => bytes)) };
}

export async function attachTime(contender: Contender, floodFile: string): Promise<number> {
  await contender.start('attach', `head -n 100 ${floodFile}; echo READY; exec cat`);
  const times = [];
  for (let round = 0; round < 2 * ROUNDS; round++) {
    await sleep(SETTLE_MS / 2);
    const start = performance.now();
    const probe = contender.attach('attach');
    times.push((await probe.shows('READY')) - start);
    await probe.close();
  }
  await contender.end('attach');
  return median(times);
}
