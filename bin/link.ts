import type { Link } from '../src/mux/client/link.ts';
import { openLink } from '../src/mux/client/reconnecting-link.ts';
import { connect, type Destination } from './connect.ts';
import { warn } from './output.ts';

/** As `withServer`, for a command that goes on across a restart of the server. It fails if the server is stopped. */
export async function withLink<T>(destination: Destination, use: (link: Link) => Promise<T>): Promise<T> {
  const link = await openLink((attempt) => connect({ ...destination, ...attempt }), { waitsForHosts: false });
  let wasAway = false;
  const stopListening = link.onChange(() => {
    // A local server is back in a moment; another host may not be.
    if (link.trouble && !wasAway && destination.host !== undefined) warn(link.trouble);
    wasAway = link.trouble !== null;
  });
  try {
    return await Promise.race([use(link), link.ended.then((reason) => Promise.reject(reason))]);
  } finally {
    stopListening();
    link.close();
  }
}
