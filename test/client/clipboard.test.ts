import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { COCKPIT, sandbox } from '../support/sandbox.ts';
import { NEEDS_TMUX, privateTmux } from '../tmux/private-tmux.ts';

const TEXT = 'naïve $(text)';
const COPY_FIRST_LINE = '\x02[g0v$y';

/** Every clipboard program is a stand-in, so that no test reaches a real clipboard. Those not named fail. */
async function withPrograms(t, ...working) {
  const box = sandbox(t);
  const file = (program) => join(box.root, `${program}.txt`);
  for (const program of ['pbcopy', 'wl-copy', 'xclip', 'xsel']) {
    const script = working.includes(program) ? `cat >'${file(program)}'` : 'exit 1';
    writeFileSync(join(box.bin, program), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  box.configure({ copyKeys: 'vi' });
  await box.script('log', `echo '${TEXT}'; exec cat`);
  return { box, held: (program) => existsSync(file(program)) && readFileSync(file(program), 'utf8') };
}

async function copyIn(terminal, keys = COPY_FIRST_LINE) {
  await terminal.sees(TEXT);
  terminal.type(keys);
  return terminal;
}

t.test('a copy goes to the first clipboard program that works', async (t) => {
  for (const program of ['pbcopy', 'wl-copy', 'xclip']) {
    const { box, held } = await withPrograms(t, program, 'xsel');
    await (await copyIn(box.open())).sees('Copied 13 characters to the clipboard');
    t.same([held(program), held('xsel')], [TEXT, false], program);
  }
});

t.test("where none is the person's, it is not called copied", async (t) => {
  const { box, held } = await withPrograms(t, 'pbcopy');
  const client = await copyIn(box.open([], { env: { SSH_CONNECTION: '127.0.0.1 1 127.0.0.1 22' } }));
  await client.sees("Offered 13 characters to the terminal's clipboard; C-b ] pastes it here");
  t.match(client.output, `\x1b]52;c;${Buffer.from(TEXT).toString('base64')}\x07`);
  t.notOk(held('pbcopy'));
});

t.test("inside a tmux with default settings, it reaches tmux's buffer and tmux's terminal", NEEDS_TMUX, async (t) => {
  const { box } = await withPrograms(t);
  const tmux = await privateTmux(box, COCKPIT);
  const person = await copyIn(await tmux.attach(), `\x02${COPY_FIRST_LINE}`);
  await person.sees("Copied 13 characters to tmux's buffer");
  t.equal(await tmux.run('show-buffer'), TEXT);
  await person.until(() => person.output.includes(Buffer.from(TEXT).toString('base64')));
});
