import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { findProgram } from '../../src/mux/base/processes.ts';
import { cellsOf } from '../screen/cells.ts';
import { Sandbox } from '../support/sandbox.ts';

const RECORDINGS = join(import.meta.dirname, '../../fixtures/terminal');
const SIZE = { cols: 120, rows: 40 };
const box = new Sandbox();
t.teardown(() => box.close());
const needs = (program) => ({ skip: findProgram(program, box.env) ? false : `needs ${program}` });

/** The same program on a terminal of its own, and in cockpit on one with a row more for the status line. */
function both(t, name, script) {
  const direct = box.terminal(['sh', '-c', script], SIZE);
  const hosted = box.open(['new', name, '--disposable', '--', 'sh', '-c', script], { ...SIZE, rows: SIZE.rows + 1 });
  t.teardown(() => Promise.all([direct.kill(), hosted.kill('SIGTERM')]));
  const cursor = ({ emulator }) => [emulator.buffer.active.cursorX, emulator.buffer.active.cursorY];
  const alike = async (marker, { withCursor = true } = {}) => {
    await direct.sees(marker);
    await hosted.sees(marker);
    const looks = (terminal) => [...cellsOf(terminal.emulator, SIZE), withCursor && cursor(terminal)];
    await hosted.until(() => isDeepStrictEqual(looks(hosted), looks(direct))).catch(() => {});
    t.same(looks(hosted), looks(direct), `cell for cell at ${marker}`);
  };
  const type = (keys) => {
    for (const terminal of [direct, hosted]) terminal.type(keys);
  };
  return { hosted, alike, type };
}

for (const file of readdirSync(RECORDINGS)) {
  t.test(`Claude Code's recorded bytes: ${file}`, async (t) => {
    // In thirds, since a recording ends by leaving its screen.
    const steps = [1, 2, 3].map(
      (third) =>
        `printf '\\033c'; head -c $((size * ${third} / 3 - 400)) "$file"; printf '\\030\\033[?2026l\\033[?25h\\033[40;100HTHIRD-${third}'; until [ -e "$file-${third}" ]; do sleep 0.05; done`,
    );
    const copy = join(box.root, file);
    await box.exec(['cp', join(RECORDINGS, file), copy]);
    const { alike } = both(
      t,
      file.split('.')[0],
      `stty raw -echo; file=${copy}; size=$(wc -c <"$file"); ${steps.join('; ')}`,
    );
    for (const third of [1, 2, 3]) {
      await alike(`THIRD-${third}`);
      writeFileSync(`${copy}-${third}`, '');
    }
  });
}

t.test('attributes, colours, wide characters, links, the cursor, the title, the bell and the clipboard', async (t) => {
  const styles =
    '1 2 3 4 4:3 5 7 8 9 53 31 92 44 105 38;5;1 38;5;208 48;5;17 38;2;1;2;3 48;2;250;128;7 1;3;4;7;35'.split(' ');
  const sample = [
    styles.map((style) => `\x1b[${style}m${style}\x1b[0m`).join(' '),
    '日本語|한글|👍|👍🏽|👨‍👩‍👧|❤️|🇯🇵|e\u0301|ก่|✅|',
    `${'x'.repeat(119)}日 wraps whole`,
    '\x1b[44m\x1b[Kerased in blue\x1b[0m',
    '\x1b]0;my title\x07\x1b[5 q\x1b]8;;https://example.com/a\x1b\\link\x1b]8;;\x1b\\ END',
  ];
  writeFileSync(join(box.project, 'sample'), sample.join('\n'));
  const { hosted, alike, type } = both(
    t,
    'sample',
    String.raw`cat sample; read go; printf '\a\033]52;c;aGk=\a'; exec cat`,
  );
  await alike('link END');
  for (const sequence of ['\x1b]8;;https://example.com/a\x1b\\link', '\x1b[5 q', '\x1b]0;my title\x07', '\x1b[4:3m']) {
    t.ok(hosted.output.includes(sequence), JSON.stringify(sequence));
  }
  type('\r');
  await hosted.until(() => hosted.output.includes('\x1b]52;c;aGk=\x07'));
  const outside = hosted.output.replace(/\x1b\[\?2026h.*?\x1b\[\?2026l/gs, '');
  t.notMatch(outside, /link|wraps/, 'every paint is one synchronised update');
});

t.test('vim', needs('vim'), async (t) => {
  writeFileSync(
    join(box.project, 'code.js'),
    Array.from({ length: 99 }, (_, n) => `const v${n} = "日本 ${n}"; // note\n`).join(''),
  );
  const { alike, type } = both(
    t,
    'vim',
    `exec vim -u NONE -N -n -i NONE -c 'set bg=dark number ttimeoutlen=10' -c 'syntax on' code.js`,
  );
  await alike('v38');
  type('50Gonew line\x0f:vsplit\r\x1b');
  await alike(/new line.*new line(?![\s\S]*INSERT)/);
  type('\x1b[B\x1b[Bvjj');
  await alike('VISUAL');
});

t.test('less', needs('less'), async (t) => {
  const { alike, type } = both(t, 'less', 'seq -f "row %g" 1 500 | less');
  await alike('row 39');
  type(' /row 333\r');
  await alike('row 360');
});

t.test('htop', needs('htop'), async (t) => {
  const hosted = box.open(['new', 'htop', '--disposable', '--', 'htop', '--readonly']);
  await hosted.sees(/F1Help.*F10Quit/);
  hosted.type('\x1bOQ');
  await hosted.sees('Display options');
  hosted.type('\x1b[21~');
  await hosted.sees('F10Quit');
  hosted.type('\x1b[21~');
  await hosted.sees('exited · Enter starts it again');
  t.pass('its function keys work');
});

t.test("a program that asks for the terminal's colours gets the person's", async (t) => {
  const script = String.raw`stty raw -echo; printf 'ready\r\n'; while sleep 0.1; do printf '\033]11;?\a'; done & exec cat -v`;
  const hosted = box.open(['new', 'colours', '--disposable', '--', 'sh', '-c', script]);
  await hosted.sees('ready');
  hosted.type('\x1b]10;rgb:0000/0000/0000\x1b\\\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\');
  await hosted.until(() => hosted.lines().join('').includes(']11;rgb:fdfd/f6f6/e3e3'));
  t.pass('answered');
});
