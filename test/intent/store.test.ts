import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Level } from 'level';
import t from 'tap';
import { IntentLog } from '../../src/intent/intent-log.ts';
import { killWriters } from './killed-writer.ts';
import { contentsOf, create, decide, decision, scratchFolder } from './support.ts';

t.test('what was appended is there after reopening, and closed sessions are read only when asked for', async (t) => {
  const folder = scratchFolder(t);
  const first = await IntentLog.open(folder);
  const [api, web] = [await create(first, 'api'), await create(first, 'web')];
  await decide(first, 'park', api);
  await decide(first, 'close', web);
  await first.close();

  const log = await IntentLog.open(folder);
  const states = () => [...log.sessions.values()].map(({ name, desired }) => `${name} ${desired}`);
  t.same(states(), ['api parked']);
  await log.loadClosed();
  t.same(states(), ['api parked', 'web closed']);
  await decide(log, 'reopen', web);
  t.same((await log.history(web)).map(({ kind }) => kind).sort(), ['close', 'create', 'reopen'], 'the tombstone stays');
  await log.close();
});

t.test('append throws for any other writer, and writes nothing', async (t) => {
  const log = await IntentLog.open(scratchFolder(t));
  const id = await create(log, 'api');
  const state = log.sessions.get(id);
  for (const actor of ['reaper', 'timer', 'memory-pressure', 'crash-handler', '']) {
    const drafts = [decision('park', state), decision('close', state, { actor })];
    await t.rejects(log.append(drafts), { code: 'forbidden-writer' }, actor);
  }
  await t.rejects(decide(log, 'close', id, { proof: 'disposable' }), { code: 'forbidden-writer' });
  t.equal((await log.history(id)).length, 1);
  t.equal(log.sessions.get(id)?.desired, 'warm');
  await log.close();
});

t.test('a write is synced before it is acknowledged, and one whose sync fails is taken back', async (t) => {
  const folder = scratchFolder(t);
  const log = await IntentLog.open(folder);
  const id = await create(log, 'api');
  const batch = Level.prototype.batch as (...args: unknown[]) => Promise<void>;
  const options: unknown[] = [];
  const { restore } = t.intercept(Level.prototype, 'batch', {
    async value(this: Level, ...args: unknown[]) {
      options.push(args[1]);
      // As in LevelDB, the write reaches the journal, and shows only once that is opened again.
      const snapshot = this.snapshot();
      await batch.apply(this, args);
      this.getMany = (keys: string[]) => Level.prototype.getMany.call(this, keys, { snapshot });
      this.once('closing', () => Reflect.deleteProperty(this, 'getMany'));
      throw new Error('Input/output error');
    },
  });
  await t.rejects(decide(log, 'close', id), {
    code: 'write-failed',
    message: /Input\/output error.*nothing was changed/,
  });
  restore();
  t.same(options, [{ sync: true }]);
  t.equal(log.sessions.get(id)?.desired, 'warm');

  await create(log, 'web');
  await log.close();
  const reopened = await IntentLog.open(folder);
  t.equal(reopened.sessions.get(id)?.desired, 'warm');
  t.equal((await reopened.history(id)).length, 1);
  await reopened.close();
});

t.test('a writer killed at random moments loses no acknowledged entry', async (t) => {
  const { acknowledged, lost } = await killWriters(scratchFolder(t), 8);
  t.ok(acknowledged > 0);
  t.equal(lost, 0);
});

t.test('a damaged store is named and left untouched', async (t) => {
  const sound = scratchFolder(t);
  // Opened twice, so that it has both a table and a journal of several blocks.
  for (const count of [20, 150]) {
    const log = await IntentLog.open(sound);
    for (let each = 0; each < count; each++) await create(log, `session-${each}`);
    await log.close();
  }
  const flip = (file: string, share: number) => {
    const bytes = readFileSync(file);
    const at = Math.floor(bytes.length * share);
    writeFileSync(file, bytes.fill(~(bytes[at] ?? 0), at, at + 1));
  };
  const damages: Record<string, [file: RegExp, harm: (file: string) => void]> = {
    'a flipped byte early in the journal': [/\.log$/, (file) => flip(file, 0.1)],
    'a flipped byte in the middle of the journal': [/\.log$/, (file) => flip(file, 0.5)],
    'a flipped byte in the last write': [/\.log$/, (file) => flip(file, 0.9999)],
    'a journal cut short': [/\.log$/, (file) => truncateSync(file, statSync(file).size >> 1)],
    'no journal': [/\.log$/, rmSync],
    'an empty table': [/\.ldb$/, (file) => truncateSync(file)],
    'no table': [/\.ldb$/, rmSync],
    'a manifest of rubbish': [/MANIFEST/, (file) => writeFileSync(file, 'rubbish'.repeat(20))],
    'no CURRENT': [/CURRENT$/, rmSync],
    'no database': [/^db$/, (file) => rmSync(file, { recursive: true })],
    'a format file of rubbish': [/^format$/, (file) => writeFileSync(file, 'rubbish')],
  };
  for (let percent = 0; percent < 98; percent += 2) {
    damages[`a flipped byte ${percent}% into a table`] = [/\.ldb$/, (file) => flip(file, percent / 100)];
  }
  for (const [name, [pattern, harm]] of Object.entries(damages)) {
    const folder = scratchFolder(t);
    cpSync(sound, folder, { recursive: true });
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    harm(join(folder, files.find((file) => pattern.test(file)) ?? 'absent'));
    const before = contentsOf(folder);
    await t.rejects(IntentLog.open(folder), { code: 'store-damaged', message: `${folder} is damaged` }, name);
    t.same(contentsOf(folder), before, `${name}: untouched`);
  }
});

t.test('a table that a crash left half written is no damage', async (t) => {
  const folder = scratchFolder(t);
  const log = await IntentLog.open(folder);
  const id = await create(log, 'api');
  await log.close();
  for (let number = 4; number < 10; number++) writeFileSync(join(folder, 'db', `00000${number}.ldb`), 'half');
  const reopened = await IntentLog.open(folder);
  t.equal(reopened.sessions.get(id)?.name, 'api');
  await reopened.close();
});

t.test('a store from a newer version is named and left untouched', async (t) => {
  const folder = scratchFolder(t);
  await (await IntentLog.open(folder)).close();
  writeFileSync(join(folder, 'format'), '2\n');
  const before = contentsOf(folder);
  await t.rejects(IntentLog.open(folder), { code: 'store-newer', message: `${folder} has format 2` });
  t.same(contentsOf(folder), before);
});

t.test('a write that was torn, and so never acknowledged, is no damage', async (t) => {
  const folder = scratchFolder(t);
  const log = await IntentLog.open(folder);
  const id = await create(log, 'api');
  const acknowledged = readFileSync(join(folder, 'acknowledged'));
  await decide(log, 'close', id);
  await log.close();
  const journal = join(folder, 'db', readdirSync(join(folder, 'db')).find((file) => file.endsWith('.log')) ?? '');
  truncateSync(journal, statSync(journal).size - 10);
  writeFileSync(join(folder, 'acknowledged'), acknowledged);

  const reopened = await IntentLog.open(folder);
  t.equal(reopened.sessions.get(id)?.desired, 'warm');
  await reopened.close();
});
