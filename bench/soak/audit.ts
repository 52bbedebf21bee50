import type { ClaudeSandbox } from '../../test/support/claude.ts';
import { until } from '../../test/support/wait.ts';
import { type Ledger, type Request, successes } from './storm.ts';

export type Faults = Record<'agents' | 'messages' | 'replies' | 'decisions' | 'runs' | 'clients', string[]>;

/** Holds what is there after the storm against what was acknowledged during it. */
export async function audit(box: ClaudeSandbox, ledger: Ledger): Promise<Faults> {
  const sessions = new Map((await box.sessions()).map((session) => [session.name, session]));
  const said = new Map<string, string[]>();
  for (const session of new Set(ledger.messages.map((message) => message.session))) {
    await box.reaches(session, 'idle');
    said.set(session, await box.said(session));
  }
  return {
    agents: [...ledger.pids]
      .filter(([name, pid]) => pid === null || sessions.get(name)?.pid !== pid)
      .map(([name]) => name),
    messages: ledger.messages.flatMap(({ session, text, acknowledged }) => {
      const count = said
        .get(session)
        ?.flatMap((message) => message.split('\n'))
        .filter((line) => line === text).length;
      return count === 1 || (count === 0 && !acknowledged) ? [] : `"${text}" arrived ${count} times`;
    }),
    replies: [...said].flatMap(([session, texts]) =>
      /^PONG-/.test(texts.at(-1) ?? '') ? [] : `${session} has not answered its last message`,
    ),
    decisions: ledger.closed.filter(
      (name) => sessions.get(name)?.desired !== 'closed' || sessions.get(name)?.pid !== null,
    ),
    runs: await runFaults(box, ledger.runs),
    clients: ledger.crashes,
  };
}

/** A request may fail only because its server was killed under it; a close, also because that befell the session's start. */
const CUT_OFF = /connection was lost|not connected|there is no session/;

/** Nothing is lost by a cockpit that does nothing, so each kind of request must also have worked. */
export function shortfalls(ledger: Ledger): string[] {
  const found = Object.entries(successes(ledger)).flatMap(([kind, count]) => {
    const failures = ledger.failures[kind as Request];
    // A message is sent again until it is answered, so none of those may fail.
    const unexcused = failures.filter((failure) => kind === 'messages' || !CUT_OFF.test(failure));
    return [...(count === 0 ? [`no ${kind} succeeded`] : []), ...unexcused.map((failure) => `${kind}: ${failure}`)];
  });
  return ledger.echoes > 0 ? found : [...found, 'no client showed what was typed'];
}

/** The same prompt gives the same kinds of event, so a run made in peace says what each should hold. */
async function runFaults(box: ClaudeSandbox, runs: readonly string[]): Promise<string[]> {
  const eventsOf = async (run: string): Promise<string> => {
    const lines = (await box.ok('runs', 'export', run)).trim().split('\n');
    const events = lines.map((line) => JSON.parse(line));
    return `${new Set(events.map(({ uuid }) => uuid)).size} of ${events.map(({ type }) => type).sort()}`;
  };
  const [calm = ''] = (await box.ok('run', '[parallel]')).split('\n');
  await until(async () => !/"state":"(queued|running)"/.test(await box.ok('runs', '--json')), 'the runs to end');
  const expected = await eventsOf(calm);
  const states: { id: string; state: string }[] = JSON.parse(await box.ok('runs', '--json'));
  const faults = states.flatMap(({ id, state }) =>
    [calm, ...runs].includes(id) && state !== 'succeeded' ? `${id} is ${state}` : [],
  );
  for (const run of runs) {
    const events = await eventsOf(run);
    if (events !== expected) faults.push(`${run} has ${events}, not ${expected}`);
  }
  return faults;
}
