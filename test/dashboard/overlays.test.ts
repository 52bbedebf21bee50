import { createRequire } from 'node:module';
import fc from 'fast-check';
import t from 'tap';
import { confirm } from '../../src/mux/ui/modals/confirm.ts';
import { showHelp } from '../../src/mux/ui/modals/help.ts';
import { pick } from '../../src/mux/ui/modals/pick.ts';
import { lineWidth } from '../../src/transcript/text/spans.ts';
import { Stage } from './stage.ts';

const PHONE = { cols: 45, rows: 30 };
const CLOSE = { title: 'Close api?', lines: ['It is working.'] };
const FRUIT = ['apple', 'Banana', 'cherry'].map((label, value) => ({ label, value, detail: `fruit ${value}` }));

t.test('blessed loads at the first drawing, and leaves the process as it was', async (t) => {
  const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes('/blessed/'));
  const handlers = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
  const stage = new Stage();
  void confirm(stage, CLOSE);
  const before = Object.fromEntries(handlers());
  t.notOk(isLoaded());
  t.match(stage.text, 'Close api?');
  t.ok(isLoaded());
  t.same(Object.fromEntries(handlers()), before);
});

t.test('a confirmation takes y or a tap on yes, and nothing else', async (t) => {
  const answerTo = (act) => {
    const stage = new Stage(PHONE);
    const answer = confirm(stage, CLOSE);
    act(stage);
    return stage.overlays.length > 0 ? 'still open' : answer;
  };
  t.equal(await answerTo((stage) => stage.press('y')), 'y');
  t.equal(await answerTo((stage) => stage.tap('yes')), 'y');
  for (const key of ['n', 'Enter', 'Escape', 'C-c']) t.equal(await answerTo((stage) => stage.press(key)), null, key);
  t.equal(await answerTo((stage) => stage.tapAt(-1, -1)), null);
  t.equal(await answerTo((stage) => stage.dispose()), null);
  t.equal(await answerTo((stage) => stage.input({ type: 'paste', text: 'y' })), 'still open');
});

t.test('with the brake on, the name must be typed', async (t) => {
  const stage = new Stage(PHONE);
  const answer = confirm(stage, { ...CLOSE, mustType: 'api' });
  stage.press('y', 'Enter');
  t.match(stage.text, 'That is not it. Type api');
  stage.input({ type: 'paste', text: 'api' });
  stage.press('Enter');
  t.equal(stage.overlays.length, 1);
  stage.press('a', 'p', 'x', 'BSpace', 'i', 'Enter');
  t.equal(await answer, 'api');
});

t.test('a long confirmation keeps its demand and buttons in view', async (t) => {
  const stage = new Stage(PHONE);
  void confirm(stage, { title: 'Close?', lines: Array.from({ length: 100 }, (_, n) => `s${n}`), mustType: '100' });
  t.match(stage.text, /s21 .*\n.*and 78 more lines[\s\S]*Type 100[\s\S]*Enter confirm/);
});

t.test('a picker is narrowed by typing, and chosen from by key or tap', async (t) => {
  const stage = new Stage(PHONE);
  const typed = pick(stage, 'Fruit', FRUIT);
  stage.type('zz');
  t.match(stage.text, 'Nothing matches');
  stage.press('Enter', 'C-u', 'b', 'A', 'n');
  t.match(stage.text, /1 of 3[\s\S]*▌Banana/);
  stage.press('Enter');
  t.equal(await typed, 1);
  const tapped = pick(stage, 'Fruit', FRUIT);
  stage.tap('cherry');
  t.equal(await tapped, 2);
  const last = pick(
    stage,
    'Many',
    Array.from({ length: 500 }, (_, value) => ({ label: `n${value}`, value })),
  );
  stage.press('End', 'Up');
  t.match(stage.text, '▌n498');
  stage.press('Enter');
  t.equal(await last, 498);
});

t.test('help is in columns where there is room, and scrolls where there is not', async (t) => {
  const section = (title) => ({ title, rows: Array.from({ length: 20 }, (_, n) => [`k${n}`, `${title} ${n}`]) });
  const [wide, phone] = [new Stage({ cols: 180, rows: 45 }), new Stage(PHONE)];
  for (const stage of [wide, phone]) showHelp(stage, [section('Panes'), section('Chat')]);
  t.match(wide.text, /Panes 19 +k19 +Chat 19/);
  t.notMatch(phone.text, 'Chat 19');
  phone.tap('more');
  t.match(phone.text, 'Chat 19');
  phone.press('q');
  t.same(phone.overlays, []);
});

t.test('any text at any size stays text, inside straight borders', async (t) => {
  const pieces = [
    '👍',
    '✅',
    '👩‍👩‍👧',
    '日本語',
    'é',
    '{bold}',
    '{/}',
    '\x1b[31m',
    '\n',
    '\t',
    '\ue000',
    '│',
    ' ',
    'word',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(''));
  const room = fc.record({ cols: fc.integer({ min: 1, max: 130 }), rows: fc.integer({ min: 1, max: 20 }) });
  const property = fc.property(room, text, text, (room, a, b) => {
    const stage = new Stage(room);
    void confirm(stage, { title: a, lines: [a, b], mustType: b });
    void pick(stage, a, [{ label: a, detail: b, value: 0 }]);
    showHelp(stage, [{ title: a, rows: [[b, a]] }]);
    return stage.overlays.every((overlay) => {
      const size = overlay.sizeWithin(room);
      const { lines } = overlay.draw(size, true);
      const isStraight = (line) => size.cols < 8 || size.rows < 5 || /[│╮╯┤]$/.test(line.at(-1).text);
      const isText = (line) => line.every((span) => !/[\x00-\x1f]/.test(span.text));
      return lines.every((line) => lineWidth(line) === size.cols && isStraight(line) && isText(line));
    });
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 150 }));
  const stage = new Stage();
  void confirm(stage, { title: '{red-fg}x{/}', lines: ['{bold}👍 日本語{/bold}'] });
  t.match(stage.text, /\{red-fg\}x\{\/\}[\s\S]*\{bold\}👍 日本語\{\/bold\}/);
});

t.test('help in one column uses the width of an 80-column terminal', async (t) => {
  const stage = new Stage({ cols: 80, rows: 24 });
  const meaning = "Split, with any session's terminal or chat";
  showHelp(stage, [{ title: 'Splits', rows: [['Up Down Left Right', meaning]] }]);
  t.match(stage.text, meaning);
});
