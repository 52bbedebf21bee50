import { spawnSync } from 'node:child_process';

const REPORT_MEMORY = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

/** A whole Node process, with its peak memory. Exit code 1 is a finding, and no fault. */
export function timed(...args: string[]): { ms: number; megabytes: number } {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, ['--import', REPORT_MEMORY, ...args], {
    env: {},
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  // Each of its threads reports the peak of the whole process so far.
  const kilobytes = Number(stderr.trim().split('\n').at(-1));
  if ((status !== 0 && status !== 1) || !(kilobytes > 0))
    throw new Error(`${args.join(' ')} exited ${status}: ${stderr}`);
  return { ms: performance.now() - start, megabytes: (kilobytes * 1024) / 1e6 };
}
