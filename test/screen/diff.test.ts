import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { Cells, sameStyle } from '../../src/mux/screen/cells.ts';
import { applyDiff, diffScreens } from '../../src/mux/screen/diff.ts';
import { Emulator } from '../../src/mux/screen/emulator/emulator.ts';
import { EMPTY_SCREEN, screenText } from '../../src/mux/screen/screen.ts';
import { Painter } from '../../src/mux/ui/display/painter.ts';

const small = fc.integer({ min: 1, max: 12 });
const piece = fc.oneof(
  fc.stringMatching(/^[a-z ]{1,30}$/),
  fc.constantFrom('\r\n', '\r\n\r\n', '\t', '\b', '日本', '👍', 'e\u0301', '👨‍👩‍👧', '❤️', '🇯🇵', '─│', '\x1bM'),
  fc
    .constantFrom(...'0 1 2 3 4 4:3 7 9 31 42 95 38;5;3 38;5;200 48;2;1;2;3 58;2;9;9;9'.split(' '))
    .map((n) => `\x1b[${n}m`),
  fc
    .constantFrom('K', '1K', 'J', '2J', 'L', 'M', 'P', '2@', '3X', 'S', 'T', '?1049h', '?1049l', '?25l', '?25h', '5 q')
    .map((s) => `\x1b[${s}`),
  fc.constantFrom('\x1b]8;;https://example.com\x07', '\x1b]8;;\x07', '\x1b]0;title\x07', '\x1b[?2004h', '\x1b[2;5r'),
  fc.tuple(small, small).map(([y, x]) => `\x1b[${y};${x}H`),
);
const size = fc.record({ cols: fc.integer({ min: 2, max: 30 }), rows: small });
const steps = fc.array(
  fc.oneof({ weight: 9, arbitrary: fc.array(piece).map((p) => p.join('')) }, { weight: 1, arbitrary: size }),
  { maxLength: 25 },
);

function* screensOf(script) {
  const emulator = new Emulator({ cols: 20, rows: 6 }, 3);
  for (const step of script) {
    if (typeof step === 'string') emulator.write(step);
    else emulator.resize(step);
    yield [emulator.screen(), emulator];
  }
}

t.test('the old screen plus the difference is the new screen, whichever screens are skipped', async (t) => {
  fc.assert(
    fc.property(steps, fc.infiniteStream(fc.boolean()), (script, skips) => {
      let [sent, held] = [EMPTY_SCREEN, EMPTY_SCREEN];
      for (const [screen, emulator] of screensOf(script)) {
        if (!isDeepStrictEqual(screen.rows, emulator.history(1e6).rows.slice(-screen.size.rows))) return false;
        if (skips.next().value) continue;
        const diff = diffScreens(sent, screen);
        [sent, held] = [screen, diff ? applyDiff(held, structuredClone(diff)) : held];
        if (!isDeepStrictEqual(held, screen)) return false;
      }
      return true;
    }),
    { seed: 6, numRuns: 400 },
  );
  t.pass('400 scripts');
});

t.test('a terminal that is painted with each screen in turn shows that screen', async (t) => {
  fc.assert(
    fc.property(steps, (script) => {
      const painter = new Painter('true');
      const outer = new Emulator({ cols: 20, rows: 6 }, 0);
      outer.write('\x1b[?1049h\x1b[?7l\x1b[?25l');
      for (const [{ size, rows, cursor }] of screensOf(script)) {
        outer.resize(size);
        outer.write(painter.paint({ size, cursor, layers: [{ rect: { x: 0, y: 0, ...size }, rows }] }));
        const shown = outer.screen();
        for (const [y, row] of rows.entries()) {
          const [want, got] = [Cells.of(row, size.cols), Cells.of(shown.rows[y], size.cols)];
          const looksAlike = (a, b) => sameStyle(visible(a), visible(b));
          if (
            !isDeepStrictEqual(got.texts, want.texts) ||
            !got.styles.every((run, x) => looksAlike(run, want.styles[x]))
          ) {
            throw new Error(`row ${y}: ${JSON.stringify(shown.rows[y])} is not ${JSON.stringify(row)}`);
          }
        }
        if (!isDeepStrictEqual(shown.cursor, cursor)) return false;
      }
      return true;
    }),
    { seed: 7, numRuns: 400 },
  );
  t.pass('400 scripts');
});

/** An underline's colour counts only where there is an underline. */
function visible([text, cells, fg, bg, attributes, link = '', underlineColor = -1]) {
  return [text, cells, fg, bg, attributes, link, attributes & 0x700 ? underlineColor : -1];
}

t.test('a key costs one row, and a scroll one new row', async (t) => {
  const emulator = new Emulator({ cols: 20, rows: 4 }, 10);
  emulator.write('one\r\ntwo\r\nthree\r\n$ ');
  const before = emulator.screen();
  t.equal(diffScreens(before, emulator.screen()), null);
  emulator.write('x');
  const typed = emulator.screen();
  t.same(
    diffScreens(before, typed).rows.map(([y]) => y),
    [3],
  );
  emulator.write('\r\nfive');
  t.match(diffScreens(typed, emulator.screen()), { scroll: 1, rows: { length: 1 } });
  t.equal(screenText(emulator.screen()), 'two\nthree\n$ x\nfive');
});

t.test('text from another host cannot carry an escape sequence to the terminal', async (t) => {
  const row = [['\x1b]52;c;x\x07\x9b', 10, -1, -1, 0, 'http://a\x1b\\\x1b[2J', -1]];
  const size = { cols: 20, rows: 1 };
  const painted = new Painter('true').paint({
    size,
    cursor: null,
    layers: [{ rect: { x: 0, y: 0, ...size }, rows: [row] }],
  });
  t.notMatch(painted, /\x1b\]52|\x9b|\x07/);
  t.match(painted, 'http://a%1B\\%1B[2J');
});

t.test('colour is reduced only as far as the terminal needs', async (t) => {
  const size = { cols: 4, rows: 1 };
  const frame = {
    size,
    cursor: null,
    layers: [{ rect: { x: 0, y: 0, ...size }, rows: [[['x', 1, 0x1ff8700, -1, 0]]] }],
  };
  t.match(new Painter('true').paint(frame), '38;2;255;135;0m');
  t.match(new Painter(256).paint(frame), '38;5;208m');
  t.match(new Painter(16).paint(frame), '[0;33m');
});
