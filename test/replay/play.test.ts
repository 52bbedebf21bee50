import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Playback, readSteps } from '../../src/replay/playback.ts';
import { readChat } from '../../src/replay/read.ts';
import { sandbox } from '../support/sandbox.ts';
import { assistant, call, done, FIXTURES, outline, result, stream, transcript, user } from '../transcript/build.ts';

const box = sandbox(t);
const at = (seconds: number) => ({ timestamp: new Date(seconds * 1000).toISOString() });
const LOG = join(box.project, 'log.jsonl');
writeFileSync(
  LOG,
  transcript(
    user('First', at(0)),
    assistant(call('c', 'Bash', { command: 'make' }), at(1)),
    user([result('c', 'a needle in the output')], at(0)),
    assistant('Built', at(3601)),
    user('Second', at(3602)),
    assistant('Goodbye', at(3603)),
  ),
);

t.test('the pace is the recorded one, with long pauses cut', async (t) => {
  const playback = new Playback((await readSteps(LOG)).steps);
  const delays = playback.steps.map((_, position) => {
    playback.seek(position);
    return playback.delay({ speed: 2, maxPauseMs: 5000 });
  });
  t.same(delays, [0, 500, 0, 2500, 500, 500]);
});

t.test("a rewind is played, and a subagent's file shows under its call", async (t) => {
  const rewind = new Playback((await readSteps(join(FIXTURES, 'transcripts/rewind.jsonl'))).steps);
  rewind.seek(Infinity);
  t.notMatch(String(outline(rewind.items)), 'PONG-2');
  rewind.seek(4);
  t.match(String(outline(rewind.items)), 'PONG-2');
  const subagent = new Playback((await readSteps(join(FIXTURES, 'transcripts/subagent.jsonl'))).steps);
  subagent.seek(Infinity);
  t.match(String(outline(subagent.items)), 'Looking at the file.');
});

t.test('a long subagent plays in fewer steps, to the same end', async (t) => {
  const path = join(box.project, 'long.jsonl');
  const work = Array.from({ length: 3000 }, (_, n) => assistant(`Step ${n}`, { parent_tool_use_id: 'c' }));
  writeFileSync(path, stream(assistant(call('c', 'Agent')), ...work, user([result('c')]), done()));
  const playback = new Playback((await readSteps(path)).steps);
  playback.seek(Infinity);
  t.ok(playback.steps.length < 500);
  t.same(outline(playback.items), outline((await readChat(path)).items));
});

t.test('it plays to the end, and gives the terminal back', async (t) => {
  const terminal = box.open(['replay', 'play', LOG, '--speed', '20']);
  await terminal.sees(/Goodbye[\s\S]*ended.*6\/6 +1:00:03 of 1:00:03/);
  terminal.type('q');
  t.equal(await terminal.exited, 0);
  t.equal(terminal.emulator.buffer.active.type, 'normal');
});

t.test('pause, step, seek and search, in a narrow window', async (t) => {
  const terminal = box.open(['replay', 'play', LOG, '--paused', '--max-pause', '9999'], { cols: 45, rows: 12 });
  const after = async (keys: string, shown: RegExp) => {
    terminal.type(keys);
    await t.resolves(terminal.sees(shown), JSON.stringify(keys));
  };
  await terminal.sees(/paused.*0\/6/);
  await after('\x1b[C', /First[\s\S]*paused.*1\/6/);
  await after(']', /Second[\s\S]*5\/6/);
  await after('\x1b[D', /4\/6/);
  t.notOk(terminal.shows('Second'));
  await after('G', /Goodbye/);
  await after('/NEEDLE\r', /a needle in the output[\s\S]*3\/6/);
  await after('/haystack\r', /Not found: haystack/);
  await after(' +', /playing +2×/);
  await after(' 0', /paused.*0\/6/);
  terminal.resize(80, 20);
  await terminal.sees('00:00 of 1:00:03');
  await terminal.kill('SIGTERM');
  t.equal(terminal.emulator.buffer.active.type, 'normal');
});

t.test('with no terminal it says so', async (t) => {
  t.match(await box.cockpit('replay', 'play', LOG), { code: 2, stderr: 'needs a terminal' });
});
