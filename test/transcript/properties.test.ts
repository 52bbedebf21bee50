import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Value } from '@sinclair/typebox/value';
import fc from 'fast-check';
import t from 'tap';
import { checkLog } from '../../src/replay/check/check-log.ts';
import { LogError } from '../../src/replay/log-error.ts';
import { renderMarkdown } from '../../src/replay/show/markdown.ts';
import { renderText } from '../../src/replay/show/text.ts';
import { ChatItem } from '../../src/transcript/items.ts';
import { ChatModel } from '../../src/transcript/model/chat-model.ts';
import { applied, FIXTURES, jsonl, modelOf } from './build.ts';
import { bare, reading, tangledLog } from './tangled.ts';

const RUNS = { seed: 3, numRuns: 300 };

const recordings = ['transcripts', 'streams', 'filtered'].flatMap((folder) =>
  readdirSync(join(FIXTURES, folder))
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => readFileSync(join(FIXTURES, folder, name), 'utf8')),
);
const recording = fc.nat(recordings.length - 1).map((index) => recordings[index] ?? '');

t.test('the same bytes in any chunks give the same items', async (t) => {
  const encoding = fc.constantFrom('utf8', 'utf16le');
  const property = fc.property(
    recording,
    encoding,
    fc.array(fc.oneof(fc.nat(8), fc.nat(5000))),
    (log, encoding, sizes) => {
      let bytes = Buffer.from(`\ufeff${log}`, encoding);
      const model = new ChatModel();
      for (const size of [...sizes, bytes.length]) {
        model.write(bytes.subarray(0, size));
        model.flush();
        bytes = bytes.subarray(size);
      }
      model.end();
      const whole = modelOf(log);
      return isDeepStrictEqual([model.items(), model.summary], [whole.items(), whole.summary]);
    },
  );
  t.doesNotThrow(() => fc.assert(property, RUNS));
});

t.test("an item's cursor gives exactly the items after it", async (t) => {
  const property = fc.property(fc.oneof(recording, tangledLog), (log) => {
    const items = modelOf(log).items();
    const again = modelOf(log);
    return items.every(({ cursor }, index) => isDeepStrictEqual(again.changesAfter(cursor), items.slice(index + 1)));
  });
  t.doesNotThrow(() => fc.assert(property, { ...RUNS, numRuns: 1000 }));
});

t.test('a follower cut anywhere, even inside a batch, ends with the same chat and gets nothing twice', async (t) => {
  const property = fc.property(tangledLog, fc.array(fc.tuple(fc.nat(6), fc.nat(4))), (log, visits) => {
    const lines = log.split('\n');
    let items = [];
    let cursor: string | undefined;
    let written = 0;
    for (const [more, taken] of [...visits, [lines.length, Infinity]]) {
      written += more;
      const model = reading(lines.slice(0, written));
      const changes = model.changesAfter(cursor);
      if (changes.some(({ kind }) => kind === 'reset')) return false;
      const got = changes.slice(0, taken);
      items = applied(items, got);
      cursor = got.at(-1)?.cursor ?? cursor;
      if (bare(model.changesAfter(cursor)) !== bare(changes.slice(got.length))) return false;
    }
    return bare(items) === bare(reading(lines).items());
  });
  t.doesNotThrow(() => fc.assert(property, { ...RUNS, numRuns: 2000 }));
});

async function survives(log: string | Uint8Array): Promise<boolean> {
  const items = modelOf(log).items();
  await checkLog([Buffer.from(log)]).catch((error) => {
    if (!(error instanceof LogError)) throw error;
  });
  const printed = renderText(items, { expand: true }) + renderMarkdown(items, { expand: true });
  return items.every((item) => Value.Check(ChatItem, item)) && !/[\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(printed);
}

t.test('no damage to the bytes makes the readers throw', async (t) => {
  const junk = fc.oneof(
    fc.uint8Array(),
    fc.string({ unit: fc.constantFrom(...'{}[]",:\\\n\0 ') }).map((text) => Buffer.from(text)),
  );
  const property = fc.asyncProperty(tangledLog, fc.array(fc.tuple(fc.nat(), fc.nat(200), junk)), (log, edits) => {
    let bytes = Buffer.from(log);
    for (const [seed, cut, inserted] of edits) {
      const at = seed % (bytes.length + 1);
      bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + cut)]);
    }
    return survives(bytes);
  });
  await t.resolves(fc.assert(property, RUNS));
});

t.test('nor does any value in any field', async (t) => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom('\x1b]0;x\x07\x9b2J', '__proto__', 'constructor', { toString: 1 }, -1, 1e300),
  );
  const property = fc.asyncProperty(
    recording,
    fc.integer({ min: 3, max: 40 }),
    fc.nat(),
    value,
    (log, every, offset, odd) => {
      let count = offset;
      const lines = log.trimEnd().split('\n');
      return survives(
        jsonl(lines.map((line) => JSON.parse(line, (key, given) => (key && count++ % every === 0 ? odd : given)))),
      );
    },
  );
  await t.resolves(fc.assert(property, { ...RUNS, numRuns: 600 }));
});
