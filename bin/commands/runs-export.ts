import { withServer } from '../connect.ts';
import type { Args } from '../spec.ts';
import type { exportSpec } from '../specs/runs.ts';

/** Control characters but for tab and line ends, which a stored line may hold and a terminal would act on. */
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

export async function run({ run, host }: Args<typeof exportSpec>): Promise<void> {
  const decoder = new TextDecoder();
  const escaped = (bytes: Uint8Array): string =>
    decoder
      .decode(bytes, { stream: true })
      .replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const write = (bytes: Uint8Array): boolean => process.stdout.write(process.stdout.isTTY ? escaped(bytes) : bytes);
  await withServer({ host }, (server) => server.subscribe('runs.export', { run }, write).done);
}
