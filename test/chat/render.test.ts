import fc from 'fast-check';
import t from 'tap';
import { toAnsi, toPlain } from '../../src/transcript/render/ansi.ts';
import { loadHighlighter } from '../../src/transcript/render/highlight.ts';
import { needsGap, renderItem } from '../../src/transcript/render/item.ts';
import { renderRequest } from '../../src/transcript/render/request.ts';
import { lineText, lineWidth } from '../../src/transcript/text/spans.ts';
import { CONVERSATION, call, said } from './samples.ts';

const highlight = await loadHighlighter();
const OPEN = { cwd: '/shop', isOpen: () => true };
const shown = (item, width = 45, options = {}) => renderItem(item, width, options).map(toPlain).join('\n');
const renderItems = (items, width, options) =>
  items.flatMap((item, index) => [
    ...(needsGap(items[index - 1], item, options) ? [[]] : []),
    ...renderItem(item, width, options),
  ]);
const page = (text) => text.slice(1);

t.test('a conversation reads well in 45 columns with no colour', async (t) => {
  t.equal(
    renderItems(CONVERSATION, 45, { cwd: '/shop' }).map(toPlain).join('\n'),
    page(`
❯ Explain the checkout, then fix the total
  and add tax to every line.

● Checkout overview

  The cart total is computed in three steps,
  all in cart.js:

  1. Sum the line items
  2. Apply the discount
     ☑ coupons
     ☐ gift cards
  3. Add tax

  │ // in cents
  │ const total = items.reduce((sum, i) =>
  ┆ sum + i.price, 0);

  Step │ Cost │ Why
  ─────┼──────┼───────────────────────────
  Sum  │ O(n) │ Every line is visited once
  Tax  │    1 │ One rate

  ▎ See the guide (https://example.com/guide)
  ▎ for more.

▸ Thinking: Cents as integers avoid float er…
▸ Read src/cart.js ✓ 2 lines
▸ Edit src/cart.js ✓ +1 -1
▸ Bash npm test -- --grep "total" ✗ exit 1
▸ Bash rm -rf build ⊘ denied
▸ Tasks Add tests ✓ 1/3 done
▸ Agent Survey the cart code ✓ 1 call
▸ Ask Database ✓ SQLite
▸ tracker: find rounding ◌

── Conversation compacted ───────────────────

! git status --short
   M src/cart.js

✗ API Error: 529 Overloaded

━━ ✓ done · end_turn · 12.3s · $0.0421 ━━━━━━`),
  );
});

t.test('calls unfold to a diff, output, a checklist and a subagent', async (t) => {
  const [edit, bash, , tasks, agent] = CONVERSATION.slice(4).map((item) => shown(item, 45, OPEN));
  t.equal(
    edit,
    page(`
▾ Edit src/cart.js ✓ +1 -1
   9   export function total(items) {
  10 -   return sum(items);
  10 +   return sum(items, 'quantity');
  11   }`),
  );
  t.match(bash, '  │ npm test -- --grep "total"\n  Exit code 1\n  1 failing');
  t.match(tasks, '  ☑ Fix the total\n  ◐ Add tests\n  ☐ Release');
  t.match(agent, /\n {2}│ ▾ Grep total ✓ 2 matches\n.*\n {2}│ ● One function\.$/s);
});

t.test("a call's line keeps its outcome, and the end of its path", async (t) => {
  const path = '/a/very/long/way/down/to/the/file/cart.js';
  t.equal(shown(call('Read', { file_path: path }, { text: 'x' }), 36), '▸ Read …to/the/file/cart.js ✓ 1 line');
  t.match(
    shown(call('Bash', { command: 'x'.repeat(99) }, { text: 'No such file', isError: true }), 30),
    /x… ✗ No such/,
  );
});

t.test('a table wraps its cells, then becomes a list of rows', async (t) => {
  const table = said('assistant', '|Name|Purpose|Owner|\n|-|-|-|\n|cart|sums the lines of an order|the checkout team|');
  t.match(shown(table, 40), '  cart │ sums the lines │ the checkout\n       │ of an order    │ team');
  t.equal(
    shown(table, 26),
    '● Name: cart\n  Purpose: sums the\n    lines of an order\n  Owner: the checkout\n    team',
  );
});

t.test('a failed run says why under its divider', async (t) => {
  const done = said('done', 'exit code 1', { ok: false, stopReason: 'incomplete', durationMs: 125_000 });
  t.match(shown(done), /^━━ ✗ failed · incomplete · 2m 5s ━+\n {3}exit code 1$/);
});

t.test('code is coloured for each background, and its text stays the same', async (t) => {
  const item = said('assistant', '```JS\nconst a = "b";\n```');
  const colours = ['dark', 'light', undefined].map((appearance) => {
    const [line] = renderItem(item, 45, { appearance, highlight });
    t.equal(toPlain(line), '● │ const a = "b";');
    return line.find((part) => part.text === 'const').style.fg;
  });
  t.equal(new Set(colours).size, 3);
});

t.test('hostile text stays text', async (t) => {
  const hostile = '\x1b[2J\x1b]52;c;aGk=\x07\x9b1m\u202e&#27;[1m {red-fg} <b>';
  const items = [
    ...['user', 'assistant', 'thinking', 'marker', 'error'].map((kind) => said(kind, hostile)),
    said('assistant', `[a](https://x/&#27;c) [b](javascript:alert(1)) [c](file:///etc/passwd)`),
    said('done', hostile, { ok: false, stopReason: hostile }),
    call(hostile, { [hostile]: hostile }, { text: hostile, isError: true }),
  ];
  const printed = renderItems(items, 80, OPEN).map(toAnsi).join('');
  t.notMatch(printed.replace(/\x1b\[[\d;]*m|\x1b]8;;(https:[!-~]*)?\x1b\\/g, ''), /[\x00-\x1f\x7f-\x9f\u202e]/);
  t.match(printed, '{red-fg} <b>');
  t.match(toAnsi(renderItem(said('assistant', '<https://example.com>'), 80)[0]), '\x1b]8;;https://example.com\x1b\\');
});

t.test('nothing in a command or an edit can hide from whoever allows it', async (t) => {
  const asked = (tool, input) => renderRequest(tool, input, 60).map(toPlain).join('\n');
  const command = 'echo \x1b]0;; rm -rf ~ #\x07';
  t.equal(
    asked('Bash', { command, dangerouslyDisableSandbox: true }),
    '│ echo ␛]0;; rm -rf ~ #␇\ndangerouslyDisableSandbox: true',
  );
  t.equal(asked('Write', { file_path: '/a.sh', content: `${command}\r\n` }), '/a.sh\n1 + echo ␛]0;; rm -rf ~ #␇');
});

t.test('huge and deep items come out small, and say what is left', async (t) => {
  let agent = said('assistant', 'bottom');
  let input = {};
  for (let depth = 0; depth < 20_000; depth++) {
    agent = call('Agent', {}, {}, { items: [agent] });
    input = { input };
  }
  const huge = 'a line\n'.repeat(1_000_000);
  const tall = [said('assistant', huge), call('Bash', {}, { text: huge }), call('Write', { content: huge })];
  for (const item of [...tall, agent]) t.match(shown(item, 80, OPEN), /… [\d,]+ .* not shown$/);
  const wide = `${'|a'.repeat(4000)}\n${'|-'.repeat(4000)}\n${'b\n'.repeat(3000)}`;
  const linked = `${'[a] '.repeat(10_000)}\n\n[a]: https://${'x'.repeat(50_000)}`;
  const nested = ['> ', '- ', '*a ', '[', '**_'].map((mark) => mark.repeat(30_000));
  for (const item of [...tall, call('x', input), ...[...nested, wide, linked].map((text) => said('assistant', text))]) {
    t.ok(renderItem(item, 80, OPEN).length < 5000);
  }
});

t.test('any item at any width gives printable lines that fit', async (t) => {
  const marks = [
    '# ',
    '> ',
    '- ',
    '1. ',
    '[ ] ',
    '```js\n',
    '`',
    '*',
    '~~',
    '|',
    '|-|-|\n',
    '[a](b)',
    '<p>',
    '&#7;',
    '\n',
  ];
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...marks, 'word ', '語', '\t', '\x1b'), fc.string({ unit: 'binary', maxLength: 1 })),
    maxLength: 60,
  });
  const names = [
    'Bash',
    'Edit',
    'MultiEdit',
    'Write',
    'Read',
    'Grep',
    'TodoWrite',
    'TaskUpdate',
    'Agent',
    'AskUserQuestion',
    'ExitPlanMode',
    'constructor',
  ];
  const keys = fc.constantFrom(
    'command',
    'file_path',
    'old_string',
    'new_string',
    'content',
    'edits',
    'todos',
    'questions',
    'plan',
  );
  const input = fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.oneof(text, fc.jsonValue())));
  const patch = fc.array(fc.record({ oldStart: fc.nat(), newStart: fc.nat(), lines: fc.array(text) }), {
    maxLength: 2,
  });
  const result = fc.option(fc.record({ text, isError: fc.boolean(), patch }));
  const item = fc.oneof(
    fc
      .tuple(fc.constantFrom('user', 'assistant', 'assistant', 'thinking', 'shell', 'marker'), text)
      .map((args) => said(...args)),
    fc.tuple(fc.constantFrom(...names), input, result).map((args) => call(...args)),
  );
  const property = fc.property(item, fc.integer({ min: 1, max: 60 }), (item, width) => {
    const lines = renderItem(item, width, { ...OPEN, appearance: 'dark', highlight });
    return (
      lines.length > 0 &&
      lines.every((line) => lineWidth(line) <= width && !/[\x00-\x1f\x7f-\x9f]/.test(lineText(line)))
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1500 }));
});

t.test("the number of a file's last, empty line is not taken for its text", async (t) => {
  const read = call('Read', { file_path: '/shop/a.txt' }, { text: '1\tone\n2\t22\n3' });
  t.equal(shown(read, 45, OPEN), '▾ Read a.txt ✓ 2 lines\n  │ one\n  │ 22');
});
