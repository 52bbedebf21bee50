import { readdirSync } from 'node:fs';
import { type Measurement, markdownRow } from './report.ts';

const benches = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts' && file !== 'report.ts')
  .map((file) => file.slice(0, -'.ts'.length));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : benches;

const unknown = chosen.find((name) => !benches.includes(name));
if (unknown) {
  console.error(`There is no bench "${unknown}". Choose from: ${benches.join(', ')}.`);
  process.exit(2);
}

for (const name of chosen) {
  const { run } = (await import(`./${name}.ts`)) as { run: () => Promise<Measurement[]> };
  console.log(`\n## ${name}\n`);
  const measurements = await run();
  console.log('| Work | Cockpit | Peer | Target | Result |\n|---|---|---|---|---|');
  for (const measurement of measurements) console.log(markdownRow(measurement));
  if (measurements.some(({ met }) => !met)) process.exitCode = 1;
}
