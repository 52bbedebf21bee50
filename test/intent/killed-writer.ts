import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { fold } from '../../src/intent/fold.ts';
import { IntentLog } from '../../src/intent/log.ts';
import { create, decide } from './support.ts';

const SELF = fileURLToPath(import.meta.url);
/** Long enough that kills land while it opens the store, and in every part of a write. */
const LONGEST_LIFE_MS = 120;

/** Kills a writer again and again. `lost` counts acknowledged entries that are gone, and states that differ from the fold. */
export async function killWriters(folder: string, kills: number): Promise<{ acknowledged: number; lost: number }> {
  const acknowledged: string[] = [];
  for (let kill = 0; kill < kills; kill++) {
    const child = fork(SELF, [folder], { execArgv: ['--import=tsx'], stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
    const closed = once(child, 'close');
    // The first writer lives until it has written, so that there is something to lose however slow the disk is.
    const cue = kill === 0 ? /^[0-9a-f]+$/ : /^opening$/;
    await new Promise<void>((resolve, reject) => {
      child.on('exit', (code) => reject(new Error(`the writer exited with ${code}`)));
      createInterface({ input: child.stdout as NodeJS.ReadableStream }).on('line', (line) => {
        if (line !== 'opening') acknowledged.push(line);
        if (cue.test(line)) resolve();
      });
    });
    await sleep(Math.random() * LONGEST_LIFE_MS);
    child.kill('SIGKILL');
    const [code] = await closed;
    if (code !== null) throw new Error(`the writer exited with ${code}`);
  }

  const log = await IntentLog.open(folder);
  await log.loadClosed();
  const tree = await log.ids();
  let lost = acknowledged.filter((id) => !tree.sessionOf(id)).length;
  for (const { id, desired } of log.sessions.values()) if (fold(await log.history(id))?.desired !== desired) lost++;
  await log.close();
  return { acknowledged: acknowledged.length, lost };
}

async function writeForEver(folder: string): Promise<never> {
  process.on('disconnect', () => process.exit());
  writeSync(1, 'opening\n');
  const log = await IntentLog.open(folder);
  for (;;) {
    const id = await create(log, 'api');
    writeSync(1, `${id}\n`);
    for (const kind of ['park', 'reopen', 'close'] as const) writeSync(1, `${(await decide(log, kind, id))[0]?.id}\n`);
  }
}

if (process.argv[1] === SELF) await writeForEver(process.argv[2] ?? '');
