import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { type Entry, encode, readEntry, seal, WRITERS } from '../../src/intent/entry.ts';
import { IntentError } from '../../src/intent/errors.ts';
import { essentialEntries, fold } from '../../src/intent/fold.ts';
import { creation, decision, history, type Kind } from './support.ts';

const after = (entries: Entry[], kind: Kind, more = {}) => seal(decision(kind, fold(entries), more));
const desired = (entries: Entry[]) => fold(entries)?.desired;

t.test('each decision replaces the one that it saw', async (t) => {
  t.equal(desired(history('api', [])), 'warm');
  t.equal(desired(history('api', ['park'])), 'parked');
  t.equal(desired(history('api', ['park', 'close'])), 'closed');
  t.equal(desired(history('api', ['close', 'reopen'])), 'warm');
  t.equal(desired(history('api', ['close', 'reopen', 'park'])), 'parked');
  t.equal(desired(history('api', ['close', 'park'])), 'closed', 'but parking never undoes a close');
});

t.test('a close outranks what had not seen it, whatever the clocks say', async (t) => {
  const shared = history('api', ['park']);
  const close = after(shared, 'close', { at: 0 });
  for (const kind of ['park', 'reopen'] as const) {
    t.equal(desired([...shared, close, after(shared, kind, { at: 4e12 })]), 'closed', kind);
  }
  const second = after(shared, 'close');
  const reopen = after([...shared, close], 'reopen');
  t.equal(desired([...shared, close, second, reopen]), 'closed', 'of two closes, a reopen undoes the one it saw');
  t.equal(desired([...shared, close, second, after([...shared, close, second], 'reopen')]), 'warm');
});

t.test('seeing what came after a close is not seeing the close', async (t) => {
  const [created, close, park] = history('api', ['close', 'park']) as [Entry, Entry, Entry];
  t.equal(desired([created, close, park, after([created, park], 'reopen')]), 'closed');
});

t.test('warm beats a concurrent parked', async (t) => {
  const shared = history('api', []);
  t.equal(desired([...shared, after(shared, 'park', { at: 9 }), after(shared, 'reopen', { at: 1 })]), 'warm');
});

t.test('nothing turns a real session into a disposable one', async (t) => {
  const real = history('api', []);
  t.equal(desired([...real, after(real, 'close', { proof: 'disposable' })]), 'warm');
  const twin = seal(creation('api', { disposable: true, session: real[0]?.id, id: real[0]?.id }));
  t.not(twin.session, real[0]?.id, 'another creation is another session');
});

t.test('exactly two actors write decisions', async (t) => {
  t.same(WRITERS, ['pane-control', 'task-done']);
  const entries = history('api', []);
  t.equal(desired([...entries, after(entries, 'close', { actor: 'task-done' })]), 'closed');
  t.throws(() => after(entries, 'reopen', { actor: 'task-done' }), { code: 'forbidden-writer' });
});

const REPLICAS = 5;
const replica = fc.nat(REPLICAS - 1);
const step = fc.oneof(
  fc.record({ on: replica, kind: fc.constantFrom<Kind>('close', 'park', 'reopen', 'reopen'), at: fc.nat(4e12) }),
  fc.record({ on: replica, deliver: fc.array(fc.nat(), { maxLength: 6 }) }),
);

t.test('five replicas end equal, and none revives a close that it had not seen', async (t) => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), fc.nat(), (steps, shuffle) => {
    const sent = history('api', []);
    const logs = Array.from({ length: REPLICAS }, () => [...sent]);
    /** For each reopen, all that its writer held. Kept apart from the entries, as the truth to judge them by. */
    const knew = new Map<Entry, Set<Entry>>();
    const isRevived = (log: Entry[]) =>
      desired(log) !== 'closed' &&
      log.some((close) => close.kind === 'close' && !log.some((other) => knew.get(other)?.has(close)));

    for (const each of steps) {
      const log = logs[each.on] ?? [];
      if ('kind' in each) {
        const before = fold(log);
        const entry = after(log, each.kind, { at: each.at });
        if (each.kind === 'reopen') knew.set(entry, new Set(log));
        log.push(entry);
        sent.push(entry);
        deepStrictEqual(before && fold([...essentialEntries(before), entry]), fold(log));
        if (each.kind === 'reopen' && desired(log) !== 'warm') return false;
      } else log.push(...each.deliver.flatMap((pick) => sent[pick % sent.length] ?? []));
      if (isRevived(log)) return false;
    }

    const ends = logs.map((log, index) => {
      const [rest = []] = fc.sample(fc.shuffledSubarray(sent, { minLength: sent.length }), {
        seed: shuffle + index,
        numRuns: 1,
      });
      return [...log, ...rest];
    });
    const states = ends.map((log) => JSON.stringify([desired(log), fold(log)?.decisions.map(({ id }) => id)]));
    return new Set(states).size === 1 && !ends.some(isRevived);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 400 }));
});

t.test('whatever bytes arrive are an entry or a one-line refusal', async (t) => {
  const [, sample] = history('api', ['close']) as [Entry, Entry];
  const { bytes: _, ...fields } = sample;
  const mutated = fc
    .tuple(fc.nat(sample.bytes.length - 1), fc.nat(255))
    .map(([at, byte]) => Uint8Array.from(sample.bytes).fill(byte, at, at + 1));
  const reshaped = fc
    .tuple(fc.constantFrom(...Object.keys(fields)), fc.jsonValue())
    .map(([key, value]) => encode({ ...fields, [key]: value }));
  const property = fc.property(fc.oneof(fc.uint8Array(), fc.anything(), mutated, reshaped), (bytes) => {
    try {
      return /^[0-9a-f]{32}$/.test(readEntry(bytes).session);
    } catch (error) {
      return error instanceof IntentError && !error.message.includes('\n');
    }
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 3000 }));
  t.throws(() => readEntry(encode({ ...fields, format: 2 })), /format 2, from a newer cockpit/);
  t.throws(() => readEntry(new Uint8Array(1 << 20)), /larger than/);
  t.throws(() => readEntry(Uint8Array.of(0xdd, 0xff, 0xff, 0xff, 0xff)), /not MessagePack/);
  t.throws(() => readEntry(new Uint8Array(30_000).fill(0x91)), /not MessagePack/);
  t.throws(() => seal(creation('a\x1b[2J')), /has a bad name/);
});
