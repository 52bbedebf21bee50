import type { Pool } from 'pg';
import { newerFormatError, READ_BYTES } from './run-store.ts';

const VERSION = 1;
const UNDEFINED_TABLE = '42P01';
/** The channel of notifications. A payload must be small, so it holds the run's id and no more. */
export const CHANNEL = 'cockpit_runs';

// Sent as one query, so it is one transaction. The lock makes workers that start together take turns.
// Events and summaries are bytes: jsonb refuses \u0000 and lone surrogates, and text refuses a zero byte.
const CREATE_SCHEMA = `
  select pg_advisory_xact_lock(hashtext('cockpit_schema'));
  create table if not exists cockpit_runs (
    id text collate "C" primary key,
    number bigint generated always as identity,
    created_at bigint not null,
    seen_at timestamptz not null default now(),
    cancel_requested boolean not null default false,
    events bigint not null default 0,
    summary bytea not null
  );
  create index if not exists cockpit_runs_by_age on cockpit_runs (created_at, id);
  create table if not exists cockpit_events (
    run bigint not null,
    seq bigint not null,
    line bytea not null,
    primary key (run, seq)
  );
  create table if not exists cockpit_schema (version integer primary key);
  insert into cockpit_schema select ${VERSION} where not exists (select from cockpit_schema);
`;

// Missed keep-alives are timed by the database's clock, and only since it last started, so an outage marks no run as lost.
export const SELECT_RUNS = `
  select summary, greatest(seen_at, pg_postmaster_start_time()) < now() - $1 * interval '1 millisecond' as silent
  from cockpit_runs`;

export const CREATE = `
  with created as (
    insert into cockpit_runs (id, created_at, summary) values ($1, $2, $3) on conflict do nothing returning id
  )
  select pg_notify('${CHANNEL}', id) from created`;

// The events travel as one binary value, and are cut apart here; an array of bytea would travel as hex.
// With the run's row locked, skipping what it already counts is cheaper than ON CONFLICT for each event.
export const WRITE = `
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

export const READ = `
  select line from (
    select seq, line, sum(octet_length(line)) over (order by seq) - octet_length(line) as before
    from cockpit_events
    where run = (select number from cockpit_runs where id = $1) and seq between $2 and $3
  ) as measured
  where before < ${READ_BYTES} order by seq`;

export const REMOVE = `
  with removed as (
    delete from cockpit_runs where id = $1 returning number
  ), emptied as (
    delete from cockpit_events where run = (select number from removed)
  )
  select pg_notify('${CHANNEL}', $1)`;

/** Checks before it creates, so that a role that may only read can still list and follow. */
export async function ensureSchema(pool: Pool, address: string): Promise<void> {
  try {
    const { rows } = await pool.query('select max(version) as version from cockpit_schema');
    if (rows[0].version !== VERSION) throw newerFormatError(address, rows[0].version);
  } catch (error) {
    if ((error as { code?: string }).code !== UNDEFINED_TABLE) throw error;
    await pool.query(CREATE_SCHEMA);
  }
}
