import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { checkLog, readChat, redactLog, renderStable } from '../../src/replay/index.ts';
import { COCKPIT, sandbox } from '../support/sandbox.ts';
import {
  assistant,
  call,
  chatOf,
  done,
  FIXTURES,
  init,
  piece,
  result,
  stream,
  transcript,
  user,
} from '../transcript/build.ts';

const box = sandbox(t);
// Put together here, so that no scanner takes this file for a leak.
const TOKEN = `ghp_${'a1B2c3D4e'.repeat(4)}`;
const SLACK = ['xoxb', '1234567890', 'a1B2c3D4e5F6g7H8'].join('-');

async function redacted(log: string, options = {}): Promise<string> {
  let text = '';
  for await (const line of redactLog(log.endsWith('.jsonl') ? log : [Buffer.from(log)], options)) text += `${line}\n`;
  return text;
}

t.test('the same value gets the same stand-in, wherever it is', async (t) => {
  const log = transcript(
    user(`Use ${TOKEN}, not ${SLACK}`, { cwd: '/Users/ana/shop' }),
    assistant(call('c', 'Bash', { command: `curl -u x${TOKEN} 10.1.2.3` })),
    user([
      result(
        'c',
        'DB_PASSWORD=hunter2hunter2\npostgres://app:s3cr3tpass@db/shop\nana@shop.test\n/Users/ana/.claude/projects/-Users-ana-shop',
      ),
    ]),
    assistant('It is hunter2hunter2, ana. See 127.0.0.1 and git@github.com.'),
  );
  const clean = await redacted(log);
  t.same(chatOf(clean), [
    'user: Use REDACTED_1, not REDACTED_2',
    'Bash curl -u xREDACTED_1 198.18.0.1 → DB_PASSWORD=REDACTED_3\nREDACTED_4\nperson1@example.com\n/Users/user/.claude/projects/-Users-user-shop',
    'assistant: It is REDACTED_3, ana. See 127.0.0.1 and git@github.com.',
  ]);
  t.equal(await redacted(clean), clean, 'a second pass changes nothing');
  t.same((await checkLog([Buffer.from(clean)], { secrets: {} })).problems, []);
});

t.test('a private key, also with line numbers, and a secret that a stream cuts in two', async (t) => {
  const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const lines = String(key).trim().split('\n');
  const read = await redacted(
    transcript(
      assistant(call('c', 'Read')),
      user([result('c', lines.map((line, at) => `${at + 1}\t${line}`).join('\n'))]),
    ),
  );
  t.same(
    lines.slice(1, -1).filter((line) => line.length >= 8 && read.includes(line)),
    [],
  );
  const cut = await redacted(stream(init, piece(`Use ${TOKEN.slice(0, 20)}`), piece(`${TOKEN.slice(20)} now`), done()));
  t.notMatch(cut, 'a1B2');
  t.match(cut, 'Use REDACTED_1 now');
});

t.test('every fixture stays valid, and reads alike', async (t) => {
  for (const folder of ['transcripts', 'streams']) {
    for (const name of readdirSync(join(FIXTURES, folder)).filter((each) => each.endsWith('.jsonl'))) {
      const path = join(FIXTURES, folder, name);
      const clean = [Buffer.from(await redacted(path))];
      const own = [readFileSync(path)];
      t.same((await checkLog(clean)).problems, (await checkLog(own)).problems, name);
      t.equal(renderStable(await readChat(clean)), renderStable(await readChat(own)), name);
    }
  }
});

t.test('the commands: your own patterns, and a check that never prints the secret', async (t) => {
  const log = transcript(
    user('Hello'),
    assistant(call('c', 'Bash', { command: `deploy ${TOKEN} for ACME-4711` })),
    user([result('c')]),
  );
  writeFileSync(join(box.project, 'log.jsonl'), log);
  for (const format of ['pretty', 'json', 'tap', 'junit', 'github']) {
    const found = await box.cockpit(
      'replay',
      'check',
      'log.jsonl',
      '--secrets',
      '--pattern',
      'ACME-(\\d+)',
      '--never',
      'Bash',
      '--format',
      format,
    );
    t.match(found, { code: 1, stdout: /a secret \(github\)/ }, format);
    t.notMatch(found.stdout + found.stderr, /a1B2|4711/, format);
  }
  const { stdout } = await box.exec([...COCKPIT, 'replay', 'redact', '-', '--pattern', 'ACME-(\\d+)'], {
    input: Buffer.from(`\ufeff${log.replaceAll('\n', '\r\n')}`, 'utf16le'),
  });
  t.match(stdout, 'deploy REDACTED_1 for ACME-REDACTED_2');
  t.match(await box.cockpit('replay', 'redact', 'log.jsonl', '--pattern', '('), {
    code: 2,
    stderr: /regular expression/,
  });
  const torn = await box.exec([...COCKPIT, 'replay', 'redact', '-'], {
    input: `${log}{"type":"user","message":"${SLACK}\n${log}`,
  });
  t.notMatch(torn.stdout, 'xoxb');
  t.match(torn.stderr, /:4: /);
});
