import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { SCHEMA_FILES } from '../../bin/schemas.ts';
import { DEFAULT_CONFIG } from '../../src/mux/config/load.ts';
import { readChat } from '../../src/replay/index.ts';
import { sandbox } from '../support/sandbox.ts';
import { assistant, done, FIXTURES, stream, transcript } from '../transcript/build.ts';

const FOLDER = join(FIXTURES, '../schemas');
const textOf = (name: string) => readFileSync(join(FOLDER, name), 'utf8');
const logsIn = (folder: string) =>
  readdirSync(join(FIXTURES, folder))
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(FIXTURES, folder, name));
const recordsIn = (folder: string) =>
  logsIn(folder).flatMap((log) =>
    readFileSync(log, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );

/** As another tool would: from the file, with the schema itself checked. */
function invalid(name: string, values: unknown[]): unknown[] {
  const validate = new Ajv({ strictTypes: true }).compile(JSON.parse(textOf(`${name}.schema.json`)));
  return values.filter((value) => !validate(value));
}

t.test('schemas/ is current (npm run schemas writes it)', async (t) => {
  t.same(readdirSync(FOLDER).sort(), [...SCHEMA_FILES.keys()].sort());
  for (const [name, text] of SCHEMA_FILES) t.equal(textOf(name), text, name);
});

t.test('the recordings are valid, as is an unknown type; a broken record is not', async (t) => {
  const brokenRecord = JSON.parse(transcript(assistant({ type: 'tool_use', id: 5 })));
  t.same(invalid('transcript-record', [...recordsIn('transcripts'), { type: 'novel' }, brokenRecord]), [brokenRecord]);
  const brokenEvent = JSON.parse(stream(done({ is_error: undefined })));
  t.same(invalid('stream-event', [...recordsIn('streams'), { type: 'novel' }, brokenEvent]), [brokenEvent]);
});

t.test("cockpit's own output is valid", async (t) => {
  const chats = await Promise.all([...logsIn('transcripts'), ...logsIn('streams')].map(readChat));
  const broken = {
    id: 'a',
    kind: 'tool',
    text: '',
    cursor: '',
    name: 'Agent',
    input: {},
    result: null,
    items: [{ kind: 'user' }],
  };
  t.same(invalid('chat-item', [...chats.flatMap(({ items }) => items), { kind: 'reset', cursor: '' }, broken]), [
    broken,
  ]);

  const box = sandbox(t);
  await box.script('plain', 'cat');
  await box.ok('runs', 'import', join(FIXTURES, 'streams/plain.jsonl'));
  const commands = {
    'check-report': ['replay', 'check', join(FIXTURES, 'filtered'), '--format', 'json'],
    sessions: ['ls', '--json'],
    'server-status': ['server', 'status', '--json'],
    runs: ['runs', '--json'],
  };
  for (const [name, args] of Object.entries(commands))
    t.same(invalid(name, [JSON.parse(await box.ok(...args)), [{}]]), [[{}]], name);
});

t.test('every key of the configuration is optional, and no other is allowed', async (t) => {
  t.same(invalid('config', [{}, DEFAULT_CONFIG, { $schema: 'x', chat: { side: 'left' } }, { chat: { sid: 'left' } }]), [
    { chat: { sid: 'left' } },
  ]);
});
