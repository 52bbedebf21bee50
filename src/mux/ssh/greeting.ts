import type { Readable } from 'node:stream';
import { VERSION } from '../base/version.ts';
import { PROTOCOL } from '../protocol/version.ts';

/** No banner holds a NUL. This line keeps its form in every release, so that any two can tell how they differ. */
const MARKER = '\0cockpit-stdio ';
export const GREETING = `${MARKER}${PROTOCOL} ${VERSION}\n`;

/** Far more than any banner or message of the day. */
export const MAX_NOISE_BYTES = 1024 * 1024;
const MAX_GREETING_BYTES = 256;

export type Greeted = { readonly protocol: number; readonly version: string } | 'ended' | 'too-noisy';

/** Skips whatever a login prints ahead of the greeting, and leaves `input` paused just after it. */
export function readGreeting(input: Readable): Promise<Greeted> {
  return new Promise((resolve) => {
    let tail = Buffer.alloc(0);
    let skipped = 0;
    const finish = (outcome: Greeted): void => {
      input.off('data', scan).pause();
      resolve(outcome);
    };
    const scan = (chunk: Buffer): void => {
      const bytes = Buffer.concat([tail, chunk]);
      const start = bytes.indexOf(MARKER);
      const end = start < 0 ? -1 : bytes.indexOf('\n', start);
      if (end >= 0) {
        const [protocol, version = 'unknown'] = bytes.toString('utf8', start + MARKER.length, end).split(' ');
        finish({ protocol: Number(protocol), version });
        input.unshift(bytes.subarray(end + 1));
        return;
      }
      tail = bytes.subarray(-MAX_GREETING_BYTES);
      skipped += chunk.length;
      if (skipped > MAX_NOISE_BYTES) finish('too-noisy');
    };
    input.on('data', scan).once('close', () => resolve('ended'));
  });
}
