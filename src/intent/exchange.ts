/** The number of ids under a prefix, and their digest. */
export type Branch = [count: number, digest: string];

export interface Head {
  readonly hostId: string;
  readonly digest: string;
}

/** One side of a sync. Nothing in it can remove or change an entry. */
export interface Replica {
  head(): Promise<Head>;
  /** For each prefix of an id, its sixteen branches. */
  branches(prefixes: string[]): Promise<Branch[][]>;
  ids(prefixes: string[]): Promise<string[]>;
  entries(ids: string[]): Promise<Uint8Array[]>;
  /** Takes all of the entries or none. Tells of each decision that now stands outranked by a close. */
  merge(entries: Uint8Array[]): Promise<string[]>;
  /** Learns that another host holds exactly the entries with this digest. */
  settle(other: Head): Promise<unknown>;
}

export interface Exchanged {
  /** The far side's. */
  readonly hostId: string;
  readonly sent: number;
  readonly received: number;
  /** Decisions that a close outranks, as sentences for a person. */
  readonly overruled: string[];
}

export const HEX_DIGITS = [...'0123456789abcdef'];
/** Listing this many ids costs about as much as describing their branches. */
const FEW_IDS = 24;
/** Hashes share no longer a prefix than this in any real log, so it bounds what a faulty peer can make us ask. */
const MAX_DEPTH = 4;
/** Keeps each message well under a frame, even with entries of the largest size. */
const BATCH = 256;
/** Entries written during a pass need another; a side that never stops writing is left for the next sync. */
const MAX_PASSES = 3;

/** Gives each side the entries that it lacks. If it is cut short, run it again. */
export async function exchange(near: Replica, far: Replica): Promise<Exchanged> {
  const overruled = new Set<string>();
  let sent = 0;
  let received = 0;
  for (let pass = 0; ; pass++) {
    const [ours, theirs] = await Promise.all([near.head(), far.head()]);
    const equal = ours.digest === theirs.digest;
    if (equal) await Promise.all([near.settle(theirs), far.settle(ours)]);
    if (equal || pass === MAX_PASSES) return { hostId: theirs.hostId, sent, received, overruled: [...overruled] };

    const prefixes = await differingPrefixes(near, far);
    const [held, offered] = await Promise.all([idsUnder(near, prefixes), idsUnder(far, prefixes)]);
    const wanted = [...offered].filter((id) => !held.has(id));
    const lacking = [...held].filter((id) => !offered.has(id));
    for (const ids of batches(wanted)) {
      for (const sentence of await near.merge(await far.entries(ids))) overruled.add(sentence);
    }
    for (const ids of batches(lacking)) await far.merge(await near.entries(ids));
    received += wanted.length;
    sent += lacking.length;
  }
}

/** Walks down the two trees of digests, a level for each round trip, and only where they differ. */
async function differingPrefixes(near: Replica, far: Replica): Promise<string[]> {
  const found: string[] = [];
  for (let level = ['']; level.length > 0; ) {
    const deeper: string[] = [];
    for (const prefixes of batches(level)) {
      const [ours, theirs] = await Promise.all([near.branches(prefixes), far.branches(prefixes)]);
      prefixes.forEach((prefix, row) => {
        HEX_DIGITS.forEach((digit, column) => {
          const [ourCount, ourDigest] = ours[row]?.[column] ?? [0, ''];
          const [theirCount, theirDigest] = theirs[row]?.[column] ?? [0, ''];
          if (ourDigest === theirDigest) return;
          const isLeaf = Math.min(ourCount, theirCount) <= FEW_IDS || prefix.length + 1 === MAX_DEPTH;
          (isLeaf ? found : deeper).push(prefix + digit);
        });
      });
    }
    level = deeper;
  }
  return found;
}

async function idsUnder(replica: Replica, prefixes: string[]): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const batch of batches(prefixes)) for (const id of await replica.ids(batch)) ids.add(id);
  return ids;
}

function* batches<T>(items: T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += BATCH) yield items.slice(start, start + BATCH);
}
