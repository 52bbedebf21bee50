import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { sandbox } from '../support/sandbox.ts';
import { decide, kill, person, prompts, startPlain } from './support.ts';

t.test('x asks first and says that the agent is working; P and R need only their key', async (t) => {
  const box = await claudeSandbox(t);
  await box.ok('new', 'api', '--detach');
  const terminal = box.open(['attach', 'api']);
  const reaches = (desired: string) => terminal.until(async () => (await box.session('api')).desired === desired);
  await box.turn('api', '[ask]', 'waiting');
  await terminal.sees('Database');

  terminal.command('x');
  await terminal.sees('api is in the middle of a turn');
  terminal.type('n');
  await terminal.stopsSeeing('Close api?');
  t.match(await box.session('api'), { desired: 'warm', status: 'waiting' });

  terminal.command('P');
  await terminal.sees('api is parked');
  terminal.command('R');
  await reaches('warm');
  await box.turn('api', '[endless]', 'working');
  await terminal.sees('Line 1 of');
  terminal.command('x');
  await terminal.sees('api is working right now');
  terminal.type('y');
  await reaches('closed');
  t.match(await box.ok('why', 'api'), /park .*pressed its key\n.*reopen .*pressed its key\n.*close .*answered y/);
});

t.test('text submitted to a parked or closed session reopens it, and arrives once', async (t) => {
  const box = await claudeSandbox(t);
  await box.ok('new', 'api', '--detach');
  await box.turn('api', 'first [echo]');
  const desk = await person(box);
  const [parked] = await decide(desk, 'park', 'api');
  t.match(await box.cockpit('send', 'api', 'from a script'), { code: 3, stderr: /it is parked; a person can/ });
  t.equal(await box.open(['send', 'api', 'from a terminal']).exited, 3);

  const terminal = box.open(['attach', 'api', '--chat']);
  await terminal.sees('You said: first');
  t.match(await box.session('api'), { pid: null }, 'being shown does not start it');
  terminal.type('second [echo]\r');
  await terminal.sees('You said: second');
  await terminal.kill();

  const [closed] = await decide(desk, 'close', 'api');
  const send = (id: string, seen?: string[]) =>
    desk.call('agent.send', { session: 'api', id, text: `${id} [echo]`, seen });
  await t.rejects(send('stale', parked?.session.seen), /stays closed/);
  await Promise.all([send('third', closed?.session.seen), send('third', closed?.session.seen)]);
  await box.reaches('api', 'idle');
  t.same(await prompts(box, 'api'), ['first [echo]', 'second [echo]', 'third [echo]']);
  t.match(await box.ok('why', 'api'), /send .*refused.*reopen .*a person submitted text/s);
});

t.test("an attached client outlives the server, and wakes what it shows after the keeper's death", async (t) => {
  const box = await claudeSandbox(t);
  await box.claude('api');
  const terminal = box.open(['attach', 'api']);
  await box.turn('api', 'first [echo]');
  await terminal.sees('You said: first');
  const { pid } = await box.session('api');

  const before = await box.status();
  await kill(before.pid);
  await box.turn('api', 'second [echo]');
  await terminal.sees('You said: second');
  t.match(await box.session('api'), { pid });

  await kill(before.keeperPid);
  await terminal.until(() => box.session('api').then((now) => now.pid !== pid && now.status === 'idle'));
  await box.turn('api', 'third [echo]');
  t.same(await prompts(box, 'api'), ['first [echo]', 'second [echo]', 'third [echo]']);
});

t.test('a robot that presses x and y is stopped by the brake', async (t) => {
  const box = sandbox(t);
  await startPlain(box, 'a1', 'a2', 'a3', 'a4');
  const terminal = box.open(['attach', 'a1']);
  await terminal.sees('a4');
  for (const name of ['a1', 'a2', 'a3']) {
    terminal.command('x');
    await terminal.sees(`Close ${name}?`);
    terminal.type('y');
    await terminal.sees(`${name} is closed`);
  }
  terminal.command('x');
  await terminal.sees('Type a4 to go on');
  terminal.type('y\r');
  await terminal.sees('That is not it');
  t.match(await box.session('a4'), { desired: 'warm' });
  terminal.type('a4\r');
  await terminal.until(async () => (await box.session('a4')).desired === 'closed');
});
