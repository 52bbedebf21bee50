// The recordings of the real Claude Code, replayed with the commands that a user's CI would run.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { sandbox } from '../support/sandbox.ts';
import { FIXTURES } from '../transcript/build.ts';

const box = sandbox(t);
const folders = ['transcripts', 'streams'].map((folder) => join(FIXTURES, folder));

t.test('every recording passes a strict check', async (t) => {
  const { code, stdout } = await box.cockpit('replay', 'check', '--strict', ...folders);
  t.equal(code, 0, stdout);
  t.match(stdout, /✓ \d\d+ files, [\d,]+ records: 0 errors, 0 warnings\n$/);
});

for (const folder of folders) {
  for (const name of readdirSync(folder).filter((name) => /^(?!agent-).*\.jsonl$/.test(name))) {
    const log = join(folder, name);
    t.test(`${log.slice(FIXTURES.length)} gives its golden chat`, async (t) => {
      t.same(await box.cockpit('replay', 'show', log, '--expect', log.replace(/jsonl$/, 'txt')), {
        code: 0,
        stdout: '',
        stderr: '',
      });
    });
  }
}
