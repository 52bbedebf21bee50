import fc from 'fast-check';
import t from 'tap';
import { CHAT_RENDERER } from '../../src/mux/ui/list/layouts.ts';
import { Digest } from '../../src/transcript/digest/digest.ts';
import { openList } from './fake-client.ts';
import { CONVERSATION, call, MARKDOWN, said } from './samples.ts';

const turns = (count) =>
  Array.from({ length: count }, (_, n) => [said('user', `prompt ${n}`), said('assistant', `reply ${n}`)]).flat();
const selected = (chat) => chat.rows().filter((row) => row.startsWith('▌'));

t.test('it follows the end until it is scrolled, and again from the end', async (t) => {
  const chat = openList(turns(20));
  chat.list.apply([said('assistant', 'first news')]);
  t.match(chat.rows().at(-2), 'first news');
  chat.mouse('wheel-up', 0, 0);
  const before = chat.rows().slice(0, -2);
  chat.list.apply([said('assistant', 'second news')]);
  t.same(chat.rows().slice(0, -2), before, 'what is being read stays put');
  chat.tap('↓ 1 new');
  t.match(chat.rows().at(-2), 'second news');
  chat.press('PageUp', 'PageDown', 'PageDown');
  chat.list.apply([said('assistant', 'third news')]);
  t.match(chat.rows().at(-2), 'third news');
});

t.test('the start of a chat arrives without moving what is being read, and is not news', async (t) => {
  const items = turns(40);
  const chat = openList([]);
  const digest = new Digest(chat.list);
  digest.apply(items.slice(40));
  chat.mouse('wheel-up', 0, 0);
  const before = chat.rows();
  digest.prepend(items.slice(0, 40));
  t.same(chat.rows(), before);
  chat.press('g');
  t.match(chat.text(), /prompt 0.*reply 0.*prompt 1/s);
});

t.test('a result replaces its call, a rewind takes items back, and a reset empties it', async (t) => {
  const running = call('Bash', { command: 'ls' }, null);
  const items = [running, ...turns(20)];
  const chat = openList(items);
  chat.press('g');
  chat.list.apply([{ ...running, result: { text: 'a\nb', isError: false } }]);
  t.match(chat.rows()[0], 'Bash ls ✓ 2 lines');
  chat.press('PageDown', 'PageDown');
  chat.list.apply(items.slice(3).map(({ id }) => ({ kind: 'remove', id, cursor: '' })));
  t.match(chat.text(), /Bash ls.*prompt 0.*reply 0\n\n/s);
  chat.list.apply([{ kind: 'reset', cursor: '' }]);
  t.equal(chat.rows().slice(0, -1).join(''), '');
});

t.test('it renders as much for 50,000 items as for 500', async (t) => {
  const [few, many] = [250, 25_000].map((count) => {
    let rendered = 0;
    const rows = (...args) => ++rendered && CHAT_RENDERER.rows(...args);
    const chat = openList(turns(count), undefined, { ...CHAT_RENDERER, rows });
    chat.press('PageUp', 'PageUp', 'g', 'PageDown', ']', 'G', '/');
    chat.paste('prompt 7');
    chat.list.apply([said('assistant', 'more')]);
    chat.draw();
    return rendered;
  });
  t.equal(many, few);
  t.ok(few < 60);
});

t.test('a tap or Enter unfolds a call, and one inside a subagent', async (t) => {
  const chat = openList(CONVERSATION.slice(3, 9), { cols: 45, rows: 24 });
  chat.tap('Edit');
  t.match(chat.text(), "+   return sum(items, 'quantity');");
  chat.press('Enter');
  t.notMatch(chat.text(), 'quantity');
  chat.tap('Agent');
  chat.tap('Grep');
  t.match(chat.text(), '│   a.js');
  chat.press('o');
  t.match(chat.text(), '☐ Release');
});

t.test('unfolding at the bottom brings the rest into sight', async (t) => {
  const chat = openList([...turns(9), CONVERSATION[4]]);
  chat.tap('Edit');
  t.match(chat.text(), /▾ Edit.*11 {3}}/s);
});

t.test('a long prompt is folded', async (t) => {
  const chat = openList([said('user', Array.from({ length: 30 }, (_, n) => `line ${n}`).join('\n'))], {
    cols: 45,
    rows: 40,
  });
  chat.tap('22 more lines');
  t.match(chat.text(), 'line 29');
});

t.test('brackets jump between prompts', async (t) => {
  const chat = openList(turns(20));
  chat.press('[');
  t.same(selected(chat), ['▌❯ prompt 19']);
  chat.press('[', '[', '[', '[', ']');
  t.equal(chat.rows()[0], '▌❯ prompt 16');
});

t.test('a message or a block of code is copied as its source', async (t) => {
  const chat = openList([said('assistant', MARKDOWN)], { cols: 30, rows: 50 });
  chat.press('y', 'Down', 'y');
  const code = '// in cents\nconst total = items.reduce((sum, i) => sum + i.price, 0);';
  chat.tap('Checkout');
  chat.tap('in cents');
  chat.tap('copy');
  t.same(chat.workspace.copies, [MARKDOWN, code, code]);
  t.equal(chat.workspace.flashes.at(-1), 'Copied the block (2 lines)');
});

t.test('Down goes through an item taller than the screen without skipping a row', async (t) => {
  const lines = Array.from({ length: 40 }, (_, n) => `row ${n};`);
  const chat = openList([said('assistant', lines.join('\n')), ...turns(1)]);
  let read = '';
  for (chat.press('g'); !selected(chat).join().includes('reply 0') && read.length < 1e5; chat.press('Down'))
    read += chat.text();
  t.same(
    lines.filter((line) => !read.includes(line)),
    [],
  );
  t.same(selected(chat), ['▌● reply 0']);
});

t.test('in a tall reply, Down reaches each block of code in turn', async (t) => {
  const prose = 'words\n'.repeat(30);
  const chat = openList([
    said('assistant', ['one', 'two', 'three'].map((code) => `${prose}~~~\n${code}\n~~~\n`).join('')),
  ]);
  const blocks = new Set();
  chat.press('g');
  for (let step = 0; step < 60; step++) {
    chat.press('Down');
    if (selected(chat).length === 1) blocks.add(selected(chat)[0]);
  }
  t.same([...blocks], ['▌  │ one', '▌  │ two', '▌  │ three']);
});

t.test('search finds what is far away or folded, and steps through it', async (t) => {
  const chat = openList([
    call('Bash', { command: 'ls' }, { text: 'Needle (a+' }),
    ...turns(50),
    said('user', 'a needle'),
    ...turns(50),
  ]);
  const marked = () =>
    chat
      .draw()
      .lines.flat()
      .filter((part) => part.style?.inverse && part.style.bold)
      .map((part) => part.text);
  chat.type('/needle');
  t.same([selected(chat), marked()], [['▌❯ a needle'], ['needle']]);
  chat.press('Enter', 'n');
  t.same([selected(chat), marked()], [['▌  Needle (a+'], ['Needle']]);
  chat.press('n');
  t.match(chat.text(), 'a needle', 'it goes round');
  chat.type('/e (a+');
  t.same(marked(), ['e (a+'], 'the query is not a pattern');
  chat.type('x');
  t.match(chat.rows().at(-1), 'no match  Esc close');
});

t.test('whatever happens to it, it fills its size and no more', async (t) => {
  const items = [...CONVERSATION, ...turns(3)];
  const step = fc.oneof(
    fc.constantFrom(...'jkbfgG[]oyn/eN', 'Enter', 'Escape', 'Up', 'Left').map((key) => (chat) => chat.press(key)),
    fc.constantFrom(...items).map((item) => (chat) => chat.list.apply([item])),
    fc.constantFrom(...items).map(
      ({ id }) =>
        (chat) =>
          chat.list.apply([{ kind: 'remove', id, cursor: '' }]),
    ),
    fc.nat(20).map((y) => (chat) => chat.mouse('press', 3, y)),
    fc.tuple(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 20 })).map(
      ([cols, rows]) =>
        (chat) =>
          Object.assign(chat.size, { cols, rows }),
    ),
  );
  const property = fc.property(fc.array(step, { minLength: 30, maxLength: 60 }), (steps) => {
    const chat = openList(items);
    return steps.every((act) => {
      act(chat);
      return chat.rows().length === chat.size.rows;
    });
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 60 }));
});

t.test('the way to the end puts an ellipsis only on words that it covers', async (t) => {
  const lastRow = (text) => {
    const chat = openList(Array.from({ length: 20 }, () => said('user', text)));
    chat.press('g');
    return chat.rows().at(-2);
  };
  t.match(lastRow('short'), /❯ short +↓ end/);
  t.match(lastRow('x'.repeat(40)), /x… +↓ end/);
});
