import t from 'tap';
import { withSighting } from '../../src/mux/changes/turns.ts';
import { nameFromTask } from '../../src/mux/sessions/names.ts';

/** Each sighting is a tree, a turn, its calls so far, and whether the agent was busy. */
function turnsAfter(...sightings: [string, string, number, boolean][]): string[] {
  let [turns, earlier] = [[], { start: 'start', latest: 'start' }];
  for (const [tree, id, calls, wasBusy] of sightings) {
    turns = withSighting(turns, earlier, {
      tree,
      turn: { id, prompt: id, isShell: id.startsWith('!'), calls },
      wasBusy,
    });
    earlier = { ...earlier, latest: tree };
  }
  return turns.map(({ id, from, to }) => `${id} ${from}..${to}`);
}

t.test('snapshots are shared out among the turns', async (t) => {
  t.same(
    turnsAfter(
      ['a', 'one', 0, true],
      ['b', 'one', 2, false],
      ['mine', 'one', 2, false],
      ['mine', 'two', 0, true],
      ['c', 'two', 1, false],
    ),
    ['one a..b', 'two mine..c'],
    'what the person changes between turns belongs to neither',
  );
  t.same(
    turnsAfter(['a', 'one', 1, true], ['b', 'one', 1, false]),
    ['one start..b'],
    'a turn that outruns its snapshot loses nothing',
  );
  t.same(
    turnsAfter(['a', 'one', 0, true], ['b', 'two', 0, true], ['c', 'two', 1, false]),
    ['one a..b', 'two b..c'],
    'a queued prompt ends the turn before it',
  );
  t.same(
    turnsAfter(['a', 'one', 0, true], ['b', 'one', 1, false], ['c', 'one', 2, false]),
    ['one a..c'],
    'a turn may go on after a pause',
  );
  t.same(
    turnsAfter(['a', 'one', 0, false], ['a', 'two', 0, false]),
    ['two a..a'],
    'of those that changed nothing, only the last is kept',
  );

  t.same(
    turnsAfter(['a', 'one', 1, false], ['mine', 'one', 1, true], ['b', 'two', 1, false]),
    ['one start..a', 'two mine..b'],
    'the status may be ahead of the transcript',
  );
  t.same(
    turnsAfter(['a', 'one', 1, false], ['b', 'one', 1, false], ['b', '!make', 0, false]),
    ['one start..a', '!make a..b'],
    'a shell command is recorded after it has run',
  );
});

t.test('a name comes from the task', async (t) => {
  t.same(
    ['Please fix the cart total in checkout', "Don't -- rm: it!", 'Überprüfe 日本語', 'x'.repeat(99), '?!'].map(
      nameFromTask,
    ),
    ['fix-cart-total', 'dont-rm', 'überprüfe-日本語', 'x'.repeat(24), undefined],
  );
});

t.test('a snapshot that came after a call, but ahead of its record, does not begin the turn', async (t) => {
  const beginning = (firstCallAt) => {
    const sighting = (tree, at, more) => ({
      tree,
      at,
      turn: { id: 'one', prompt: '', isShell: false, ...more },
      wasBusy: true,
    });
    const early = withSighting([], { start: 'start', latest: 'start' }, sighting('a', 100, { calls: 0 }));
    return withSighting(early, { start: 'start', latest: 'a' }, sighting('b', 900, { calls: 1, firstCallAt }))[0].from;
  };
  t.same([beginning(90), beginning(110)], ['start', 'a']);
});
