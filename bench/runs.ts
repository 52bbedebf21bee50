import { startPostgres } from '../test/runs/postgres.ts';
import { Sandbox } from '../test/support/sandbox.ts';
import type { Measurement } from './report.ts';
import { insertIntoLevel, insertIntoPostgres } from './runs/bare.ts';
import { manyAtOnce } from './runs/fleet.ts';
import { importAndResume } from './runs/import.ts';

export async function run(): Promise<Measurement[]> {
  const postgres = await startPostgres({ durable: true });
  const stores = [
    { name: 'LevelDB', url: async () => '', insert: insertIntoLevel },
    {
      name: 'PostgreSQL',
      url: postgres.database,
      insert: async (file: string) => insertIntoPostgres(file, await postgres.database()),
    },
  ];
  const measurements: Measurement[] = [];
  try {
    for (const { name, url, insert } of stores) {
      const box = new Sandbox();
      box.env.COCKPIT_RUN_STORE = await url();
      try {
        measurements.push(...(await importAndResume(box, name, insert)), await manyAtOnce(box, name));
      } finally {
        await box.close();
      }
    }
  } finally {
    await postgres.remove();
  }
  return measurements;
}
