import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';

t.test('a message loses its hidden characters, keeps those that shape it, and is sent', async (t) => {
  const box = await claudeSandbox(t);
  await box.claude('shop');
  const scotland = '\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}';
  const shaped = `👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 ${scotland} می\u200cخ [ping]`;
  await box.turn('shop', '\ufeffa\u200bb\u200ec\u00add\u202ee\u2066f\u200dg\u{e0041} [ping]');
  await box.turn('shop', shaped);
  t.same(await box.said('shop'), ['abcdefg [ping]', 'PONG-1', shaped, 'PONG-2']);
});
