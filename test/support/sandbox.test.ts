import t from 'tap';
import { sandbox } from './sandbox.ts';

t.test("a program gets the sandbox's environment, and nothing from the test runner", async (t) => {
  const box = sandbox(t);
  const { stdout } = await box.exec(['env']);
  t.same(
    stdout.trimEnd().split('\n'),
    Object.entries(box.env).map(([name, value]) => `${name}=${value}`),
  );
});
