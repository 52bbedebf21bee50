import { writeSync } from 'node:fs';
import { IntentLog } from '../../src/intent/intent-log.ts';
import { create, decide } from './support.ts';

// Prints each entry's id once it is acknowledged, until it is killed or its reader goes.
writeSync(1, 'opening\n');
const log = await IntentLog.open(process.argv[2] ?? '');
for (;;) {
  const id = await create(log, 'api');
  writeSync(1, `${id}\n`);
  for (const kind of ['park', 'reopen', 'close'] as const) writeSync(1, `${(await decide(log, kind, id))[0]?.id}\n`);
}
