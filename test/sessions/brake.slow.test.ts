import t from 'tap';
import { sandbox } from '../support/sandbox.ts';
import { answering, decide, person, startPlain } from './support.ts';

const names = (count: number) => Array.from({ length: count }, (_, index) => `task-${index}`);

t.test('61 scripted requests across 36 sessions change nothing', async (t) => {
  const box = sandbox(t);
  await startPlain(box, ...names(36));
  const before = await box.sessions();
  const requests = Array.from({ length: 61 }, (_, at) => [['close', 'done', 'park'][at % 3] ?? '', `task-${at % 36}`]);
  const codes: number[] = [];
  for (const request of requests) codes.push((await box.cockpit(...request)).code);
  t.same(codes, Array(61).fill(3));
  t.same(await box.sessions(), before);

  const server = await box.connect();
  const stories = await Promise.all(names(36).map((session) => server.call('intent.why', { session })));
  t.equal(stories.flatMap(({ events }) => events.filter(({ refused }) => refused)).length, 61, 'and each is on record');
});

t.test('a robot that types y into a real terminal is stopped by the brake', async (t) => {
  const box = sandbox(t);
  await startPlain(box, ...names(6), 'y');
  const codes: number[] = [];
  for (const name of names(5)) codes.push((await answering(box, ['close', name], 'y')).code);
  t.same(codes, [0, 0, 0, 3, 3]);

  await box.ok('server', 'restart');
  t.match(await answering(box, ['done', 'task-3'], 'y'), { code: 3, screen: 'type task-3' }, 'after a restart too');
  t.match(await answering(box, ['close', 'y'], 'y'), { code: 3 }, 'even for a session named y');
  t.match(await box.ok('why', 'task-3'), 'refused: more than 3 closes in a minute');
  t.equal(JSON.parse(await box.ok('ls', '--json')).length, 4);

  t.match(await answering(box, ['close', 'task-3'], 'task-3'), { code: 0 }, 'a person types the name');
  t.match(await answering(box, ['close', 'task-4', 'task-5'], '2'), { code: 0 }, 'or, for several, their number');
});

t.test('neither one big close nor challenges gathered beforehand get round it', async (t) => {
  const box = sandbox(t);
  await startPlain(box, ...names(4));
  t.match(await answering(box, ['close', ...names(4)], 'n'), { code: 3, screen: 'type 4 to go on' });

  const server = await person(box);
  const request = { action: 'close' as const, sessions: ['task-3'] };
  const { token, mustType } = await server.call('intent.challenge', request);
  t.equal(mustType, null);
  await decide(server, 'close', ...names(3));
  await t.rejects(server.call('intent.decide', { ...request, token, answer: 'y' }), { exitCode: 3 });
  t.match(await box.session('task-3'), { desired: 'warm' });
});
