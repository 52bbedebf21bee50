// What a script would do that only put the lines into each store. Each resolves to the seconds that it took.
import { createReadStream } from 'node:fs';
import { Level } from 'level';
import pg from 'pg';

const BATCH_LINES = 1000;
/** As cockpit packs them. In PostgreSQL, both write a row for each line. */
const KEY_BYTES = 32 * 1024;

async function timeBatches(
  file: string,
  insert: (lines: string[], first: number) => Promise<unknown>,
): Promise<number> {
  const start = performance.now();
  let lines = [''];
  let first = 1;
  for await (const chunk of createReadStream(file, { encoding: 'utf8', highWaterMark: 1024 * 1024 })) {
    lines = [...lines.slice(0, -1), ...`${lines.at(-1)}${chunk}`.split('\n')];
    for (; lines.length > BATCH_LINES; first += BATCH_LINES) await insert(lines.splice(0, BATCH_LINES), first);
  }
  if (lines.length > 1) await insert(lines.slice(0, -1), first);
  return (performance.now() - start) / 1000;
}

export async function insertIntoLevel(file: string): Promise<number> {
  const db = new Level(`${file}.level`);
  await db.open();
  const key = (seq: number): string => String(seq).padStart(10, '0');
  const put = (lines: string[], first: number): Promise<void> => {
    const perKey = Math.ceil((lines.length * KEY_BYTES) / lines.reduce((sum, { length }) => sum + length + 1, 0));
    return db.batch(
      Array.from({ length: Math.ceil(lines.length / perKey) }, (_, at) => ({
        type: 'put',
        key: key(first + at * perKey),
        value: lines.slice(at * perKey, (at + 1) * perKey).join('\n'),
      })),
    );
  };
  return timeBatches(file, put).finally(() => db.close());
}

export async function insertIntoPostgres(file: string, url: string): Promise<number> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query('create table lines (seq bigint primary key, line text not null)');
  const insert = (lines: string[], first: number): Promise<unknown> =>
    client.query(`insert into lines values ${lines.map((_, index) => `(${first + index}, $${index + 1})`)}`, lines);
  return timeBatches(file, insert).finally(() => client.end());
}
