import t from 'tap';
import { sandbox } from '../support/sandbox.ts';

const LONG = `wrapped ${'word '.repeat(30)}日本語 end`;

async function attached(t, copyKeys) {
  const box = sandbox(t);
  box.configure({ copyKeys });
  await box.script('log', `echo '${LONG}'; seq -f 'line %g of many' 1 200; exec cat`);
  // As if over SSH, which keeps it from the clipboard of whoever runs the tests.
  const client = box.open(['attach'], { cols: 120, rows: 20, env: { SSH_CONNECTION: '127.0.0.1' } });
  await client.sees('line 200 of');
  const copies = () =>
    [...client.output.matchAll(/\x1b\]52;c;(.*?)\x07/g)].map(([, text]) => Buffer.from(text, 'base64').toString());
  const copied = (count) => client.until(() => copies()[count - 1], `copy number ${count}`);
  return { client, copied };
}

t.test('with vi keys: scroll back, search, select, copy and paste', async (t) => {
  const { client, copied } = await attached(t, 'vi');
  client.type('\x02[g');
  await client.sees(/wrapped word[\s\S]*copy mode \[\d+\/\d+\]/);
  client.type('Vy');
  t.equal(await copied(1), LONG, 'a wrapped line copies as one');
  await client.sees('line 200 of');
  client.type('\x02[?LINE 57\r');
  await client.sees('No match');
  client.type('?line 57 \rwv2e\r');
  t.equal(await copied(2), '57 of');
  client.command(']');
  await client.sees(/^57 of$/m);
  client.type('\x02[?line 10 \r\x16jllly');
  t.equal(await copied(3), 'line\nline');
});

t.test('with emacs keys', async (t) => {
  const { client, copied } = await attached(t, 'emacs');
  client.type('\x02[\x12line 33 \r\x00\x0e\x05\x1bw');
  t.equal(await copied(1), 'line 33 of many\nline 34 of many');
});

t.test('the wheel scrolls back until the bottom or a key, and a drag copies', async (t) => {
  const { client, copied } = await attached(t, 'auto');
  for (let notch = 0; notch < 10; notch++) client.mouse(64, 5, 5);
  await client.sees(/line 153 of[\s\S]*copy mode \[30\//);
  for (let notch = 0; notch < 10; notch++) client.mouse(65, 5, 5);
  await client.stopsSeeing('copy mode');
  const { x, y } = client.find('195 of');
  client.mouse(0, x, y);
  client.mouse(32, x + 2, y + 1);
  client.mouse(0, x + 2, y + 1, 'release');
  t.equal(await copied(1), '195 of many\nline 196');
  client.mouse(64, 5, 5);
  client.type('hello');
  await client.sees(/^hello/m);
});
