import t from 'tap';
import { BRAKE_WINDOW_MS, CHALLENGE_LIFETIME_MS, Challenges, isBraked, withCloses } from '../../src/intent/proof.ts';

t.test('a challenge is good once, for its own subject, for a while', async (t) => {
  let now = 0;
  const challenges = new Challenges<string>(() => now);
  const token = challenges.issue('close a', 'shown');
  t.same(challenges.redeem('close a', token), { detail: 'shown' });
  t.match(challenges.redeem('close a', token), { refused: /already used/ });
  t.match(challenges.redeem('close a', null), { refused: /nobody was asked/ });

  const mismatched = challenges.issue('close a', '');
  t.match(challenges.redeem('close b', mismatched), { refused: /another request/ });
  t.match(challenges.redeem('close a', mismatched), { refused: /already used/ }, 'a wrong use spends it');

  const old = challenges.issue('close a', '');
  now += CHALLENGE_LIFETIME_MS + 1;
  t.match(challenges.redeem('close a', old), { refused: /expired/ });
});

t.test('the brake comes on at the fourth close in a minute, and lets go after it', async (t) => {
  let closes: number[] = [];
  for (const at of [0, 1000, 2000]) {
    t.notOk(isBraked(closes, at, 1));
    closes = withCloses(closes, at, 1);
  }
  t.ok(isBraked(closes, 3000, 1));
  t.notOk(isBraked(closes, BRAKE_WINDOW_MS, 1));
  t.ok(isBraked(closes, BRAKE_WINDOW_MS, 2));
  t.notOk(isBraked([], 0, 3));
  t.ok(isBraked([], 0, 4), 'several at once count as several');
});
