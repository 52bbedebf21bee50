import { escapeControls } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import type { exportSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ run, host }: Args<typeof exportSpec>): Promise<void> {
  const decoder = new TextDecoder();
  const escaped = (bytes: Uint8Array): string =>
    decoder.decode(bytes, { stream: true }).split('\n').map(escapeControls).join('\n');
  const write = (bytes: Uint8Array): boolean => process.stdout.write(process.stdout.isTTY ? escaped(bytes) : bytes);
  await withServer({ host }, (server) => server.subscribe('runs.export', { run }, write).done);
}
