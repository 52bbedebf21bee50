import { RunError } from './run-store.ts';

const SCHEME = /^postgres(?:ql)?:\/\//i;
/** Greedy, as a password may hold an `@`. */
const PASSWORD = /^([^/]*\/\/[^:/?#]*):(.*)@/s;

/** The PostgreSQL that an environment names, or null for LevelDB. */
export function storeUrlIn(env: Readonly<NodeJS.ProcessEnv>): string | null {
  const url = env.COCKPIT_RUN_STORE?.trim();
  if (!url) return null;
  // pg would look for this in the server's environment, which may be another caller's.
  const password = !PASSWORD.test(url) && !/[?&]password=/.test(url) && env.PGPASSWORD;
  return password ? `${url}${url.includes('?') ? '&' : '?'}password=${encodeURIComponent(password)}` : url;
}

/** The URL without its passwords: the only form that is ever printed or stored. */
export function addressOf(url: string): string {
  if (!SCHEME.test(url)) throw new RunError('bad-run-store', 'COCKPIT_RUN_STORE must be a postgres:// URL');
  // Otherwise part of the password would be read as a port or a database, and turn up in a message.
  if (/[/?#]/.test(PASSWORD.exec(url)?.[2] ?? '')) {
    throw new RunError(
      'bad-run-store',
      'COCKPIT_RUN_STORE is ambiguous: percent-encode each / ? # and @ in its values',
    );
  }
  const [place = '', ...query] = url.replace(PASSWORD, '$1@').split('?');
  const kept = [...new URLSearchParams(query.join('?'))].filter(([name]) => !/password/i.test(name));
  return kept.length === 0 ? place : `${place}?${kept.map((pair) => pair.join('=')).join('&')}`;
}
