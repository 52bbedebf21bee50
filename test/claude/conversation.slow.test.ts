import t from 'tap';
import { claudeSandbox } from '../support/claude.ts';

for (const [how, settings] of [
  ['with hooks', {}],
  ['with hooks disabled', { disableAllHooks: true }],
] as const) {
  t.test(`each chat follows its own conversation through /clear, /resume and /branch, ${how}`, async (t) => {
    const box = await claudeSandbox(t, settings);
    await Promise.all([box.claude('one'), box.claude('two')]);
    t.same(await box.chat('one'), [], 'there is no transcript yet');

    await box.turn('one', 'first [echo]');
    await box.turn('two', 'other [echo]');
    t.same(await box.said('one'), ['first [echo]', 'You said: first']);
    t.same(await box.said('two'), ['other [echo]', 'You said: other']);
    const { transcript } = await box.session('one');

    await box.turn('one', '/clear');
    t.same(await box.said('one'), []);
    await box.turn('one', 'second [echo]');
    t.same(await box.said('one'), ['second [echo]', 'You said: second']);

    await box.turn('one', `/resume ${/([\w-]+)\.jsonl$/.exec(transcript)[1]}`);
    t.same(await box.said('one'), ['first [echo]', 'You said: first']);
    t.equal((await box.session('one')).transcript, transcript);

    await box.turn('one', '/branch');
    await box.turn('one', 'third [echo]');
    t.same(await box.said('one'), ['first [echo]', 'You said: first', 'third [echo]', 'You said: third']);
    t.not((await box.session('one')).transcript, transcript);
    t.same(await box.said('two'), ['other [echo]', 'You said: other']);
  });
}
