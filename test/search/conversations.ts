import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { transcript } from '../transcript/build.ts';

export const DAY = 86_400_000;

/** Writes a conversation that cockpit never hosted. Its records are a second apart, and end so many days ago. */
export function writeConversation(box, id: string, records, { cwd = box.project, daysAgo = 0 } = {}): string {
  const path = join(box.env.CLAUDE_CONFIG_DIR, 'projects', cwd.replace(/\W/g, '-'), `${id}.jsonl`);
  const start = Date.now() - daysAgo * DAY - records.length * 1000;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    transcript(
      ...records.map((record, index) => ({ cwd, timestamp: new Date(start + index * 1000).toISOString(), ...record })),
    ),
  );
  return path;
}

export async function search(box, ...args: string[]) {
  const { stdout } = await box.cockpit('search', ...args, '--json');
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
