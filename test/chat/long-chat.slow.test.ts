import { appendFileSync } from 'node:fs';
import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';
import { assistant, transcript, user } from '../transcript/build.ts';

t.test('the end of a long chat comes ahead of the reading, and the whole chat then takes its place', async (t) => {
  const box = await claudeSandbox(t);
  await box.claude('long');
  await box.turn('long', 'The first [ping]');
  await box.ok('park', 'long');
  const turns = Array.from({ length: 4000 }, (_, at) => [
    user(`Question ${at}`),
    assistant(`Answer ${at}.`, { bulk: 'x'.repeat(10_000) }),
  ]);
  appendFileSync((await box.session('long')).transcript, transcript(...turns.flat()));

  await box.ok('server', 'restart');
  const batches = [];
  const stream = (await box.connect()).subscribe(
    'agent.chat',
    { session: 'long', follow: true, endFirst: {} },
    (batch) => batches.push(batch),
  );
  await until(() => batches.some(({ changes }) => changes[0]?.text === 'The first [ping]'));
  stream.cancel();
  const [preview, ...rest] = batches;
  t.equal(preview.changes.at(-1).text, 'Answer 3999.');
  t.equal(rest[0].changes[0].kind, 'reset');
  t.equal(rest.flatMap(({ changes }) => changes).length, 1 + 8002);

  await box.ok('server', 'restart');
  const client = box.open(['attach', 'long', '--chat']);
  await client.sees('Answer 3999.');
  await client.until(() => {
    client.type('\x1b[1;5H');
    return client.shows('The first [ping]');
  });
});
