// Takes each step of the walk once, in two halves side by side.
import { walkOffline } from '../test/walk/walk.ts';

const halves = await Promise.all([0, 1].map((part) => walkOffline({ seed: part * 3, part: [part, 2], shrink: false })));
const failures = halves.flatMap((half) => half.failures);
console.log(`${halves.reduce((sum, { taken }) => sum + taken, 0)} steps, ${failures.length} out of step`);
process.exitCode = failures.length > 0 ? 1 : 0;
