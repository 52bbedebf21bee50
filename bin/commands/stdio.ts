import { usageError } from '../../src/mux/base/errors.ts';
import { pathsFor } from '../../src/mux/base/paths.ts';
import { serveStdio } from '../../src/mux/ssh/stdio.ts';

export async function run(): Promise<void> {
  if (process.stdin.isTTY) {
    throw usageError('on-a-terminal', 'stdio is what --host runs through ssh; on a terminal, use "cockpit attach"');
  }
  await serveStdio(pathsFor(), process.stdin, process.stdout);
}
