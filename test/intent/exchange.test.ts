import { cpSync } from 'node:fs';
import fc from 'fast-check';
import t, { type Test } from 'tap';
import { type Entry, encode, seal } from '../../src/intent/entry.ts';
import { exchange, type Replica } from '../../src/intent/exchange.ts';
import { fold } from '../../src/intent/fold.ts';
import { IntentLog } from '../../src/intent/intent-log.ts';
import { bytesOf, create, decide, decision, history, type Kind, scratchFolder, sideOf } from './support.ts';

async function openLog(t: Test, folder = scratchFolder(t)) {
  const log = await IntentLog.open(folder);
  t.teardown(() => log.close());
  return log;
}

const sync = (near: IntentLog, far: IntentLog) => exchange(sideOf(near, 'near'), sideOf(far, 'far'));
const states = (log: IntentLog) =>
  [...log.sessions.values()]
    .map(({ id, desired, decisions }) => [id, desired, ...decisions.map((each) => each.id)])
    .sort();
const many = (count: number) => bytesOf(Array.from({ length: count }, () => history('api', ['park', 'close'])).flat());

t.test('five stores that decide, lose deliveries and sync in any order end equal', async (t) => {
  const logs = await Promise.all(Array.from({ length: 5 }, () => openLog(t)));
  const pick = <T>(items: readonly T[], index: number) => items[index % items.length] as T;
  const kinds = fc.constantFrom<Kind | 'create' | 'sync' | 'stray'>(
    'create',
    'close',
    'park',
    'reopen',
    'stray',
    'sync',
  );
  const written: Entry[] = [];
  for (const [kind, on, which, at] of fc.sample(fc.tuple(kinds, fc.nat(), fc.nat(), fc.nat()), {
    seed: 1,
    numRuns: 400,
  })) {
    const log = pick(logs, on);
    const known = [...log.sessions.keys()].slice(0, 6);
    if (kind === 'create' || known.length === 0) written.push(...(await log.history(await create(log, 'api'))));
    else if (kind === 'sync') await sync(log, pick(logs, which));
    else if (kind === 'stray') await log.merge(bytesOf([pick(written, which), pick(written, at), pick(written, at)]));
    else written.push(...(await decide(log, kind, pick(known, which), { at })));
  }
  for (const index of [0, 1, 2, 3, 2, 1, 0]) await sync(pick(logs, index), pick(logs, index + 1));

  const sessions = [...new Set(written.map(({ session }) => session))];
  const expected = sessions.flatMap((id) => fold(written.filter(({ session }) => session === id)) ?? []);
  const wanted = expected
    .map(({ id, desired, decisions }) => [id, desired, ...decisions.map((each) => each.id)])
    .sort();
  for (const log of logs) t.same(states(log), wanted);
});

t.test('a copied or restored store hides nothing', async (t) => {
  const [folder, copyFolder] = [scratchFolder(t), scratchFolder(t)];
  const original = await openLog(t, folder);
  const id = await create(original, 'api');
  cpSync(folder, copyFolder, { recursive: true });
  const copy = await openLog(t, copyFolder);
  // The same act, by the same device, at the same moment.
  await decide(original, 'close', id, { at: 1 });
  await decide(copy, 'close', id, { at: 1 });
  t.match(await sync(copy, original), { sent: 1, received: 1 });
  t.same(states(copy), states(original));
});

t.test('what a sync moves grows with what is new, not with the log', async (t) => {
  const [near, far] = [await openLog(t), await openLog(t)];
  await far.merge(many(2000));
  t.match(await sync(near, far), { sent: 0, received: 6000 });

  const bytesMoved = async () => {
    let bytes = 0;
    const counted = Object.entries(sideOf(far, 'far')).map(([name, method]) => [
      name,
      async (argument: never) => {
        const result = await method(argument);
        bytes += encode([argument, result]).length;
        return result;
      },
    ]);
    await exchange(sideOf(near, 'near'), Object.fromEntries(counted));
    return bytes;
  };
  t.ok((await bytesMoved()) < 200, 'nothing new');
  await create(near, 'web');
  t.ok((await bytesMoved()) < 4000, 'one new entry');
  t.same(states(near), states(far));
});

t.test('a sync that is cut halfway is simply run again', async (t) => {
  const [near, far] = [await openLog(t), await openLog(t)];
  await near.merge(many(300));
  const side = sideOf(far, 'far');
  let batches = 0;
  const cut: Replica = {
    ...side,
    merge: (entries) => (batches++ ? Promise.reject(new Error('cut')) : side.merge(entries)),
  };
  await t.rejects(exchange(sideOf(near, 'near'), cut), /cut/);
  t.match(await sync(near, far), { sent: 900 - 256, received: 0 });
  t.same(states(near), states(far));
});

t.test('a bad batch is refused whole', async (t) => {
  const log = await openLog(t);
  const state = log.sessions.get(await create(log, 'api'));
  const raw = (more: object) => encode({ format: 1, nonce: '', ...decision('close', state), ...more });
  const bad = {
    'another writer': [raw({ actor: 'reaper' }), /whole batch.*"reaper" may not close/],
    'no proof': [raw({ proof: undefined }), /has a bad proof/],
    'a real session taken for disposable': [
      seal(decision('close', state, { proof: 'disposable' })).bytes,
      /not disposable/,
    ],
    'an unknown kind': [raw({ kind: 'replace-all' }), /no known kind/],
    'a newer format': [raw({ format: 2 }), /newer cockpit/],
    'not bytes': ['close', /not bytes/],
  } as const;
  for (const [name, [entry, message]] of Object.entries(bad)) {
    await t.rejects(log.merge([...bytesOf(history('web', [])), raw({}), entry]), message, name);
  }
  t.equal((await log.ids()).idsUnder('').length, 1);
  t.same(states(log), [[state?.id, 'warm']]);
});

t.test('a peer that never agrees cannot hold a sync for ever', async (t) => {
  const near = await openLog(t);
  const far: Replica = { ...sideOf(near, 'far'), head: async () => ({ hostId: '', digest: 'f' }) };
  t.match(await exchange(sideOf(near, 'near'), far), { sent: 0, received: 0 });
});
