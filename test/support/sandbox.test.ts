import { mkdirSync } from 'node:fs';
import t from 'tap';
import { openLog } from '../../src/mux/base/log.ts';
import { Sandbox, sandbox } from './sandbox.ts';

t.test("a program gets the sandbox's environment, and nothing from the test runner", async (t) => {
  const box = sandbox(t);
  const { stdout } = await box.exec(['env']);
  t.same(
    stdout.trimEnd().split('\n'),
    Object.entries(box.env).map(([name, value]) => `${name}=${value}`),
  );
});

t.test("a fault in a daemon's log fails the test, unless the test expects it", async (t) => {
  const closeAfter = (daemon, message, error, expected) => {
    const box = new Sandbox();
    mkdirSync(box.paths.state);
    openLog(box.paths, daemon)(message, error);
    if (expected) box.expectFault(expected);
    return box.close();
  };
  await t.rejects(closeAfter('keeper', 'uncaught in a pane', new Error('boom')), /keeper: .*boom\n +at /);
  await t.rejects(closeAfter('server', 'a request failed', new TypeError('boom')), /server: .*TypeError: boom/);
  await t.rejects(closeAfter('runner', 'uncaught', new Error('boom'), /other/), /runner: .*boom/);
  await t.rejects(closeAfter('server', 'started', undefined, /boom/), /no daemon logged/);
  await t.resolves(closeAfter('server', 'uncaught', new Error('boom'), /boom/));
  await t.resolves(closeAfter('server', 'cannot resume a session', new Error('no such folder')));
});
