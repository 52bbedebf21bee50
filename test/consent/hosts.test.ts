import t from 'tap';
import { ClaudeSandbox } from '../support/claude.ts';
import { network } from '../support/network.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';
import { until } from '../support/wait.ts';
import { agentRuns, lastCall, MAY_RUN_SCRIPTS, openRequest, scripted } from './support.ts';

t.test('requests, authors and refusals reach across hosts', NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [desk, laptop] = [await net.join('desk', await ClaudeSandbox.start(MAY_RUN_SCRIPTS)), await net.host('laptop')];
  await desk.ok('new', 'api', '--detach');
  await desk.reaches('api', 'idle');
  await laptop.ok('host', 'add', 'desk');

  const attempts = ['api --host desk', 'desk:api'].map((target) =>
    scripted(desk, `cockpit wait ${target} --for waiting && cockpit answer ${target} allow`),
  );
  const starts = attempts.map(({ command }, at) => `cockpit new far${at} --host laptop --cwd / --detach -- ${command}`);
  t.match(await agentRuns(desk, 'api', starts.join(' && ')), { code: 0 });
  await desk.turn('api', '[bash]', 'waiting');
  for (const { outcome } of attempts) t.match(await outcome(), { code: 3, output: /cannot answer for itself/ });
  t.match(await laptop.ok('why', 'far0'), /started by the agent api/);

  const request = await openRequest(desk, 'api');
  await until(async () => (await laptop.session('api')).status === 'waiting');
  t.match(await laptop.session('api'), { request });
  t.match(JSON.parse(await laptop.ok('wait', 'desk:api', '--for', 'waiting', '--json')), { host: 'desk', request });
  t.equal((await laptop.cockpit('answer', 'desk:api', 'allow', '--request', 'another')).code, 1);
  t.equal(await laptop.open(['answer', 'desk:api', 'allow', '--request', request.id]).exited, 0);
  await desk.reaches('api', 'idle');
  t.match((await lastCall(desk, 'api')).answered, { verdict: 'allowed', kind: 'person' });
  t.match(await laptop.ok('why', 'desk:api'), /refused: .*the agent api, through far\d[\s\S]*allow .*by a person on/);
});
