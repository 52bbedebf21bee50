import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf, usageError } from '../../src/mux/base/errors.ts';
import { pathsFor } from '../../src/mux/base/paths.ts';
import { logBytes } from '../../src/mux/runs/import.ts';
import { Spool } from '../../src/mux/runs/spool.ts';
import { LogError, nameOf } from '../../src/replay/log-error.ts';
import { addressOf, storeUrlIn } from '../../src/replay/runs/postgres-url.ts';
import { chunksOf } from '../../src/replay/source.ts';
import { withLink } from '../io/link.ts';
import { print, warn } from '../io/output.ts';
import type { importSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ file }: Args<typeof importSpec>): Promise<void> {
  const name = nameOf(file);
  await withLink({}, async (link) => {
    // A store that cannot be reached now is an error; one that goes away later is waited for.
    await link.call('runs.list', { limit: 1 });
    const url = storeUrlIn(process.env);
    const spool = new Spool(pathsFor(), `import-${randomUUID()}`);
    let id: string | undefined;
    let stored: Promise<void> | undefined;

    function begin(): Promise<void> {
      const store = url && addressOf(url);
      spool.create({ id: null, title: basename(name), imported: true, cwd: null, createdAt: Date.now(), store });
      const announce = (known: string): void => {
        if (id === undefined) print(known);
        id = known;
      };
      return link.follow('runs.import', () => ({ spool: spool.name }), announce).done;
    }

    let problem: string | undefined;
    try {
      for await (const chunk of logBytes(chunksOf(file))) {
        stored ??= begin();
        appendFileSync(spool.events, chunk);
      }
    } catch (error) {
      problem = `cannot import ${name}: ${error instanceof LogError ? error.reason : messageOf(error)}`;
    }
    if (!stored) throw usageError('unreadable', problem ?? `${name} is empty`);
    spool.report({ exit: { at: Date.now(), problem } });
    await stored;
    if (problem) throw usageError('unreadable', problem);
    const run = id === undefined ? undefined : await link.call('runs.get', { run: id });
    if (run?.state === 'incomplete') warn(`${name} is stored as an incomplete run. ${run.ending}`);
  });
}
