import { ClaudeSandbox } from '../test/support/claude.ts';
import { type Usage, usageOf } from './race/usage.ts';
import { type Measurement, median, ratio } from './report.ts';
import { audit, shortfalls } from './soak/audit.ts';
import { startPanes, storm } from './soak/storm.ts';

const PLAN = { seed: 1, plainPanes: 17, agents: 3, clients: 3, kills: 100 };
const VISITS = 60;
/** Garbage comes and goes, so "level" allows this much between the middle of a soak and its end. */
const LEVEL = 1.25;

export async function run(): Promise<Measurement[]> {
  const box = await ClaudeSandbox.start();
  try {
    await startPanes(box, PLAN);
    const keeperPid = (await box.status()).keeperPid ?? 0;
    const keeper: Usage[] = [];
    const ledger = await storm(box, { ...PLAN, onKill: () => keeper.push(usageOf(keeperPid)) });
    const faults = await audit(box, ledger);
    for (const fault of [...Object.values(faults).flat(), ...shortfalls(ledger)]) console.log(fault);

    const none = (work: string, cockpit: string, found: readonly string[]): Measurement => ({
      ...{ work, cockpit, target: '0', result: String(found.length), met: found.length === 0 },
    });
    const acknowledged = ledger.messages.filter((message) => message.acknowledged).length;
    return [
      none(`Agents that died in ${keeper.length} kills of the server`, `${ledger.pids.size} panes`, faults.agents),
      none('Messages lost or doubled', `${acknowledged} of ${ledger.messages.length} acknowledged`, faults.messages),
      none('Agents that did not answer', `${PLAN.agents} agents`, faults.replies),
      none('Requests that failed for another cause than a kill', `${ledger.echoes} echoes seen`, shortfalls(ledger)),
      none('Decisions lost', `${ledger.closed.length} closes`, faults.decisions),
      none('Runs with an event lost or doubled', `${ledger.runs.length} runs`, faults.runs),
      none('Clients that ended by themselves', `${ledger.clientsKilled} killed`, faults.clients),
      ...levelling("The keeper's", 'the soak', keeper),
      ...levelling("One server's", `${VISITS} killed clients`, await visit(box)),
    ];
  } finally {
    await box.close();
  }
}

/** No server lives long in the storm, so one is watched by itself while clients come and are killed. */
async function visit(box: ClaudeSandbox): Promise<Usage[]> {
  const { pid } = await box.status();
  const usages = [];
  for (let count = 0; count < VISITS; count++) {
    const client = box.open(['attach', `agent-${count % PLAN.agents}`]);
    await client.sees(/chat[\s\S]*PONG/);
    await client.kill();
    await box.sessions();
    usages.push(usageOf(pid));
  }
  return usages;
}

function levelling(whose: string, during: string, usages: readonly Usage[]): Measurement[] {
  const tenth = Math.ceil(usages.length / 10);
  const middle = usages.slice(usages.length >> 1).slice(0, tenth);
  return (['megabytes', 'files'] as const).map((key) => {
    const [what, unit] = key === 'files' ? ['open files', 'files'] : ['memory', 'MB'];
    const level = (some: readonly Usage[]): number => median(some.map((usage) => usage[key]));
    return ratio(
      `${whose} ${what} after ${during}`,
      unit,
      level(usages.slice(-tenth)),
      { name: 'halfway', value: level(middle) },
      LEVEL,
    );
  });
}
