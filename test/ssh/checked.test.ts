import t from 'tap';
import { cockpitApi } from '../../src/mux/protocol/api/index.ts';
import type { Connection } from '../../src/mux/protocol/connect.ts';
import { DEFAULT_MODES } from '../../src/mux/screen/screen.ts';
import { checked } from '../../src/mux/ssh/checked.ts';

/** What the near side gets when a host answers a method with this value. */
async function received(name: string, value: unknown) {
  const far = {
    welcome: { protocol: 1, version: '1.0.0', host: 'desk' },
    call: async () => value,
    subscribe: (_name, _params, onEvent) => onEvent(value),
  };
  const near = checked(far as unknown as Connection, 'desk');
  if (!('event' in cockpitApi[name])) return near.call(name as never, {} as never);
  return new Promise((resolve) => near.subscribe(name as never, {} as never, resolve));
}

t.test('every method refuses a reply of the wrong shape, and names the host', async (t) => {
  for (const name of Object.keys(cockpitApi)) {
    await t.rejects(
      received(name, 0.5),
      { code: 'bad-reply', message: new RegExp(`^desk sent a bad "${name}"`) },
      name,
    );
  }
});

t.test('a screen cannot carry an escape sequence, or an absurd size', async (t) => {
  const diff = {
    rows: [[0, [['a\x1b[2J\x9b', 6, -1, -1, 0, 'https://example.org/\x07\x1b]52;c;eA==']]]],
    cursor: null,
    title: 'build\x07\x1b[6n',
    modes: { ...DEFAULT_MODES, bracketedPaste: true, kittyFlags: '1u\x1b[6n', mouse: '\x1b[6n', extra: 1 },
  };
  t.strictSame(await received('panes.watch', diff), {
    rows: [[0, [['a?[2J?', 6, -1, -1, 0, 'https://example.org/??]52;c;eA==']]]],
    cursor: null,
    title: 'build',
    modes: { ...DEFAULT_MODES, bracketedPaste: true },
  });
  t.same(await received('panes.history', { rows: [[['\x1bc', 2, -1, -1, 0]]], wrapped: [] }), {
    rows: [[['?c', 2, -1, -1, 0]]],
    wrapped: [],
  });
  await t.rejects(received('panes.watch', { rows: [], cursor: null, size: { cols: 80, rows: 1e9 } }), {
    code: 'bad-reply',
  });
  await t.rejects(received('panes.signals', { pane: 'p', signal: { kind: 'clipboard', base64: '\x07\x1bc' } }), {
    code: 'bad-reply',
  });
});
