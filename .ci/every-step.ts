// Takes each step of the walk once.
import { walkOffline } from '../test/walk/walk.ts';

const { taken, failures } = await walkOffline({ jobs: 2, shrink: false });
console.log(`${taken} steps, ${failures.length} out of step`);
process.exitCode = failures.length > 0 ? 1 : 0;
