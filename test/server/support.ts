import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findDaemon } from '../../src/mux/base/daemon-process.ts';
import type { Daemon } from '../../src/mux/base/dial.ts';
import { signalProcess } from '../../src/mux/base/processes.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';

export async function pidOf(box: Sandbox, daemon: Daemon): Promise<number> {
  return (await until(() => findDaemon(box.paths, daemon), `the ${daemon}`)).pid;
}

/** Lets a test run code inside the daemons that start after this. Resolves once the code has begun. */
export function injector(box: Sandbox): (daemon: Daemon, code: string) => Promise<number> {
  const preload = join(box.root, 'preload.cjs');
  const script = join(box.root, 'injected');
  writeFileSync(
    preload,
    `const fs = require('fs'), script = ${JSON.stringify(script)};
     process.on('SIGUSR2', () => { const code = fs.readFileSync(script, 'utf8'); fs.rmSync(script); eval(code); });`,
  );
  box.env.NODE_OPTIONS = `--require ${preload}`;
  return async (daemon, code) => {
    const pid = await pidOf(box, daemon);
    writeFileSync(script, code);
    signalProcess(pid, 'SIGUSR2');
    await until(() => !existsSync(script));
    return pid;
  };
}

/** An endless loop that takes no CPU from other tests. */
export const HANG = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
