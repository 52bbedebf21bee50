import t from 'tap';
import { sandbox } from '../support/sandbox.ts';

t.test('going to a session gives it the keys, though its window was left on another', async (t) => {
  const box = sandbox(t);
  for (const name of ['api', 'web']) await box.script(name, `echo ${name} here; exec sed 's/^/${name} got /'`);
  const client = box.open(['attach', 'api']);
  await client.sees('api here');
  client.type('\x02:split right terminal web\r');
  await client.sees(/━ \S web/);
  client.type('\x02:select api\r');
  await client.sees(/━ \S api/);
  client.type('hello\r');
  await client.sees('api got hello');
  t.notMatch(await box.ok('capture', 'web'), 'hello');
});

t.test('a fault in the configuration says what is allowed within 80 columns', async (t) => {
  const box = sandbox(t);
  await box.script('api', 'exec cat');
  box.configure({ theme: 'blue' });
  const client = box.open(['attach'], { cols: 80, rows: 24 });
  await client.sees('must be');
  t.match(client.text(), 'config.json: "theme" must be one of auto, dark, light');
});
