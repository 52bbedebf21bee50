import pg from 'pg';
import { RunError } from './errors.ts';
import { CHANNEL, PostgresListener } from './postgres-listener.ts';
import { ensureSchema } from './postgres-schema.ts';
import { addressOf } from './postgres-url.ts';
import type { Run } from './run.ts';
import { abandoned } from './state.ts';
import { gapError, LOST_AFTER_MS, READ_BYTES, type RunStore, type StoreOptions } from './store.ts';

const CONNECT_TIMEOUT_MS = 5000;
/** Ends the wait for a database that has vanished without closing the connection. */
const QUERY_TIMEOUT_MS = 120_000;
/** Each of many machines takes two pools of this size from the database's connections, and one more to listen. */
const POOL_SIZE = 2;
/** Spares the database from measuring rows far beyond what one read returns. */
const READ_ROWS = 2000;

// Silence is timed by the database's own clock, and only since it last started: an outage loses no worker.
const SELECT_RUNS = `
  select summary, greatest(seen_at, pg_postmaster_start_time()) < now() - $1 * interval '1 millisecond' as silent
  from cockpit_runs`;

const CREATE = `
  with created as (
    insert into cockpit_runs (id, created_at, summary) values ($1, $2, $3) on conflict do nothing returning id
  )
  select pg_notify('${CHANNEL}', id) from created`;

// The events travel as one binary value, and are cut apart here; an array of bytea would travel as hex.
// With the run's row locked, skipping what it already counts is cheaper than ON CONFLICT for each event.
const WRITE = `
  with stored as (
    select number, events from cockpit_runs where id = $1 and events >= $2 for update
  ), added as (
    insert into cockpit_events (run, seq, line)
    select number, $2 + n, substring($5::bytea from start for size)
    from stored, unnest($6::integer[], $7::integer[]) with ordinality as line (start, size, n)
    where $2 + n > events
  ), summarised as (
    update cockpit_runs set events = $3, summary = $4, seen_at = now() from stored where id = $1 and stored.events <= $3
  )
  select pg_notify('${CHANNEL}', $1) from stored`;

const READ = `
  select line from (
    select seq, line, sum(octet_length(line)) over (order by seq) - octet_length(line) as before
    from cockpit_events
    where run = (select number from cockpit_runs where id = $1) and seq between $2 and $3
  ) as measured
  where before < ${READ_BYTES} order by seq`;

const REMOVE = `
  with removed as (
    delete from cockpit_runs where id = $1 returning number
  ), emptied as (
    delete from cockpit_events where run = (select number from removed)
  )
  select pg_notify('${CHANNEL}', $1)`;

const encode = (run: Run): Buffer => Buffer.from(JSON.stringify(run));

export async function openPostgresStore(url: string, options: StoreOptions = {}): Promise<RunStore> {
  const store = new PostgresStore(url, options.lostAfterMs ?? LOST_AFTER_MS);
  try {
    await store.prepare();
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}

function poolOf(config: pg.ClientConfig): pg.Pool {
  // Given to the pool, the timeout would also end the wait for a turn, and a busy database would pass for a dead one.
  class Client extends pg.Client {
    constructor() {
      super(config);
    }
  }
  // An idle connection that breaks is dropped; the next query tells whether the database is there.
  return new pg.Pool({ Client, max: POOL_SIZE }).on('error', () => {});
}

class PostgresStore implements RunStore {
  private readonly address: string;
  private readonly pool: pg.Pool;
  /** Apart, so that a backlog of events holds up no heartbeat and no reader. */
  private readonly writers: pg.Pool;
  private readonly listener: PostgresListener;

  constructor(
    url: string,
    private readonly lostAfterMs: number,
  ) {
    this.address = addressOf(url);
    const config = {
      connectionString: url,
      fallback_application_name: 'cockpit',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
    };
    this.pool = poolOf(config);
    this.writers = poolOf(config);
    this.listener = new PostgresListener(config);
  }

  prepare(): Promise<void> {
    return this.explained(() => ensureSchema(this.pool, this.address));
  }

  async create(run: Run): Promise<boolean> {
    return (await this.query(CREATE, [run.id, run.createdAt, encode(run)])).length > 0;
  }

  async write(run: Run, events: readonly Buffer[]): Promise<void> {
    const sizes = events.map((event) => event.length);
    let end = 1;
    const starts = sizes.map((size) => {
      end += size;
      return end - size;
    });
    const lines = [Buffer.concat(events), `{${starts}}`, `{${sizes}}`];
    const values = [run.id, run.events - events.length, run.events, encode(run), ...lines];
    const { rowCount } = await this.explained(() => this.writers.query(WRITE, values));
    if (rowCount === 0) throw gapError(run);
  }

  find(prefix: string): Promise<Run[]> {
    return this.select('where id >= $2 and id < $3 order by id limit 2', [prefix, `${prefix}~`]);
  }

  list(limit?: number): Promise<Run[]> {
    return this.select('order by created_at desc, id desc limit $2', [limit ?? null]);
  }

  async read(id: string, first: number, last: number): Promise<Buffer[]> {
    const rows = await this.query<{ line: Buffer }>(READ, [id, first, Math.min(last, first + READ_ROWS - 1)]);
    return rows.map(({ line }) => line);
  }

  async remove(id: string): Promise<void> {
    await this.query(REMOVE, [id]);
  }

  async keepAlive(ids: readonly string[]): Promise<string[]> {
    const rows = await this.query<{ id: string; cancel_requested: boolean }>(
      'update cockpit_runs set seen_at = now() where id = any($1) returning id, cancel_requested',
      [ids],
    );
    return rows.filter((row) => row.cancel_requested).map((row) => row.id);
  }

  async requestCancel(id: string): Promise<void> {
    await this.query('update cockpit_runs set cancel_requested = true where id = $1', [id]);
  }

  onChange(listener: (id: string) => void): () => void {
    return this.listener.add(listener);
  }

  async close(): Promise<void> {
    await Promise.all([this.listener.close(), this.pool.end(), this.writers.end()]);
  }

  private async select(clauses: string, values: unknown[]): Promise<Run[]> {
    const text = `${SELECT_RUNS} ${clauses}`;
    const rows = await this.query<{ summary: Buffer; silent: boolean }>(text, [this.lostAfterMs, ...values]);
    return rows.map(({ summary, silent }) => {
      const run: Run = JSON.parse(summary.toString());
      return silent ? abandoned(run) : run;
    });
  }

  private query<Row extends pg.QueryResultRow>(text: string, values: unknown[]): Promise<Row[]> {
    return this.explained(async () => (await this.pool.query<Row>(text, values)).rows);
  }

  private async explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof RunError) throw error;
      // Trying each address of a name fails with an error that has only a code.
      const { message, code } = error as NodeJS.ErrnoException;
      throw new RunError('run-store-unavailable', `cannot use the run store at ${this.address}: ${message || code}`);
    }
  }
}
