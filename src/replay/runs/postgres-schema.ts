import type { Pool } from 'pg';
import { newerFormatError } from './store.ts';

const VERSION = 1;
const UNDEFINED_TABLE = '42P01';

// Sent as one query, so it is one transaction. The lock makes workers that start together take turns.
// Events and summaries are bytes: jsonb refuses \u0000 and lone surrogates, and text refuses a zero byte.
const CREATE = `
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

/** Looks before it creates, so that a role that may only read can still list and follow. */
export async function ensureSchema(pool: Pool, address: string): Promise<void> {
  try {
    const { rows } = await pool.query('select max(version) as version from cockpit_schema');
    if (rows[0].version !== VERSION) throw newerFormatError(address, rows[0].version);
  } catch (error) {
    if ((error as { code?: string }).code !== UNDEFINED_TABLE) throw error;
    await pool.query(CREATE);
  }
}
