import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';

t.test("a client keeps V8's code for the next, and replaces a cache that is damaged or of another build", async (t) => {
  const box = sandbox(t);
  const cache = join(box.paths.state, 'code-cache');
  await box.script('one', 'echo READY; exec cat');
  const attachUntil = async (condition) => {
    const client = box.open(['attach', 'one']);
    await client.sees('READY');
    await until(condition);
    await client.kill();
  };
  await attachUntil(() => existsSync(cache));
  const whole = readFileSync(cache, 'latin1');
  for (const bad of [whole.slice(0, -100), whole.replace(process.version, 'v1.0.0'), 'text']) {
    writeFileSync(cache, bad, 'latin1');
    const { ino } = statSync(cache);
    await attachUntil(() => statSync(cache).ino !== ino);
    t.match(readFileSync(cache, 'latin1').slice(0, 120), process.version);
  }
});
