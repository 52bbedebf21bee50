import t from 'tap';
import { checkPlatform } from '../../src/mux/doctor/platform.ts';
import { storeUrlIn } from '../../src/replay/runs/postgres-url.ts';
import { sandbox } from '../support/sandbox.ts';

t.test('doctor names musl, and a Mac whose keeper was started over SSH', async (t) => {
  const overSsh = { SSH_CONNECTION: '10.0.0.2 5 10.0.0.1 22' };
  t.match(checkPlatform({ name: 'linux', glibc: undefined, keeperEnv: {} }), [{ detail: /Alpine/ }]);
  t.match(checkPlatform({ name: 'darwin', glibc: undefined, keeperEnv: overSsh }), [{ remedy: /unlock-keychain/ }]);
  t.same(checkPlatform({ name: 'darwin', glibc: undefined, keeperEnv: {} }), []);
  t.same(checkPlatform({ name: 'linux', glibc: '2.36', keeperEnv: overSsh }), []);
});

t.test("the caller's PG variables fill in what the URL leaves out", async (t) => {
  const env = { PGUSER: 'me', PGHOST: '/run/pg', PGPORT: '6', PGDATABASE: 'db', PGSSLMODE: 'require' };
  const urlFor = (url) => storeUrlIn({ ...env, COCKPIT_RUN_STORE: url });
  t.equal(urlFor('postgres://'), 'postgres:///db?user=me&host=%2Frun%2Fpg&port=6&sslmode=require');
  t.equal(
    urlFor('postgres:///runs?host=/tmp&port=7&sslmode=disable'),
    'postgres:///runs?host=/tmp&port=7&sslmode=disable&user=me',
  );
  t.equal(urlFor('postgres://you:p@ss@db:5/runs'), 'postgres://you:p@ss@db:5/runs?sslmode=require');
});

t.test("a command's help lists only its own options", async (t) => {
  const box = sandbox(t);
  t.notMatch(await box.ok('runs', 'continue', '--help'), /--host|--limit|--label/);
  t.match(await box.ok('runs', '--help'), /--limit/);
});
