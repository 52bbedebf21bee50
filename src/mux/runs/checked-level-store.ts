import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Level } from 'level';
import { causeOf, isTransientCause } from '../../intent/errors.ts';
import { StoreFolder } from '../../intent/store-folder.ts';
import { damagedTable } from '../../intent/table-check.ts';
import { openLevelStore, readHeader } from '../../replay/runs/level-store.ts';
import type { RunStore } from '../../replay/runs/run-store.ts';
import { RunError } from '../../replay/runs/run-store.ts';

/** A person makes this file in a damaged store to go on with whatever can still be read. */
const SALVAGE = 'salvage';

/** Opening LevelDB drops what it cannot read, in silence and for good. So a copy is checked before the store is opened. */
export async function openCheckedLevelStore(path: string): Promise<RunStore> {
  const folder = new StoreFolder(path, path);
  const salvage = join(path, SALVAGE);
  const isNew = !readdirSync(path).some((name) => /\.(log|ldb)$/.test(name)) && folder.acknowledged === 0;
  if (existsSync(salvage)) rmSync(folder.countFile, { force: true });
  else if (!isNew) await check(folder, salvage);
  if (!existsSync(folder.countFile)) folder.acknowledged = 0;

  const store = await openLevelStore(path, {
    onSynced(count) {
      folder.acknowledged = count;
    },
  });
  rmSync(salvage, { force: true });
  return store;
}

async function check(folder: StoreFolder, salvage: string): Promise<void> {
  try {
    await folder.withCopy((copy) => examine(folder, copy));
  } catch (error) {
    if (error instanceof RunError) throw error;
    const cause = causeOf(error).replaceAll(`${folder.path}/scratch/`, '');
    const store = `the run store at ${folder.path}`;
    if (isTransientCause(cause)) throw new RunError('run-store-unavailable', `cannot open ${store}: ${cause}`);
    const remedy = `restore it, move it aside, or make the file ${salvage} to go on with what can be read`;
    throw new RunError('run-store-damaged', `${store} is damaged, and is left as it is: ${cause}; ${remedy}`);
  }
}

async function examine(folder: StoreFolder, copy: string): Promise<void> {
  const db = new Level<string, Buffer>(copy, { valueEncoding: 'buffer', createIfMissing: false });
  await db.open();
  try {
    const table = damagedTable(copy, (db as typeof db & LevelProperties).getProperty('leveldb.sstables'));
    if (table) throw new Error(`${table} does not match its checksums`);
    const { hasFormat, synced } = await readHeader(db, folder.path);
    // LevelDB reports a record that fails its checksum only in its LOG file.
    const dropped = /(\d+\.log): dropping \d+ bytes/.exec(readFileSync(join(copy, 'LOG'), 'utf8'));
    if (dropped) throw new Error(`part of ${dropped[1]} cannot be read`);
    if (synced < folder.acknowledged)
      throw new Error(`it holds ${synced} of ${folder.acknowledged} acknowledged writes`);
    // A store from before writes were counted, which has lost even its first.
    if (!hasFormat && !existsSync(folder.countFile)) throw new Error('its journal cannot be read');
  } finally {
    await db.close();
  }
}

type LevelProperties = { getProperty(name: string): string };
