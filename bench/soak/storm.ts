import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { signalProcess } from '../../src/mux/base/processes.ts';
import type { ClaudeSandbox } from '../../test/support/claude.ts';
import type { TestTerminal } from '../../test/support/terminal.ts';

export interface StormPlan {
  readonly seed: number;
  readonly plainPanes: number;
  readonly agents: number;
  readonly clients: number;
  /** It goes on past this until each kind of request has succeeded, or has had several times as long. */
  readonly kills: number;
  /** Called after each kill. */
  readonly onKill?: (count: number) => void;
}

export type Request = 'messages' | 'closes' | 'runs';

/** What was asked during the storm, and whether each request was acknowledged. */
export interface Ledger {
  readonly pids: Map<string, number | null>;
  readonly messages: { session: string; text: string; acknowledged: boolean }[];
  readonly closed: string[];
  readonly runs: string[];
  /** Why each request that was not acknowledged failed. */
  readonly failures: Record<Request, string[]>;
  /** How often a client showed what was typed into it. */
  echoes: number;
  clientsKilled: number;
  /** The last screens of clients that ended by themselves. */
  readonly crashes: string[];
}

/** It fills its scrollback first, so that memory which grows afterwards is a leak. */
const TICKER = String.raw`seq 3000; while :; do printf '\033[3%dmtick %s\033[0m\n' $((n % 8)) $((n += 1)); sleep 0.25; done`;
const SERVER_LIFE_MS = { least: 100, most: 2500 };
/** A short storm on a busy machine may need more kills than planned to see each request succeed. */
const MAX_EXTRA_KILLS = 40;

export function successes({ messages, closed, runs }: Ledger): Record<Request, number> {
  return {
    messages: messages.filter(({ acknowledged }) => acknowledged).length,
    closes: closed.length,
    runs: runs.length,
  };
}

export async function startPanes(box: ClaudeSandbox, plan: StormPlan): Promise<void> {
  for (let n = 0; n < plan.plainPanes; n++) await box.script(`plain-${n}`, `cat >/dev/null </dev/tty & ${TICKER}`);
  for (let n = 0; n < plan.agents; n++) await box.claude(`agent-${n}`);
}

/** Clients, messages, decisions and runs all go on while the server is killed again and again. */
export async function storm(box: ClaudeSandbox, plan: StormPlan): Promise<Ledger> {
  const pids = new Map((await box.sessions()).map(({ name, pid }) => [name, pid]));
  const ledger: Ledger = {
    pids,
    messages: [],
    closed: [],
    runs: [],
    failures: { messages: [], closes: [], runs: [] },
    echoes: 0,
    clientsKilled: 0,
    crashes: [],
  };
  const attempt = async (kind: Request, ...words: string[]): Promise<string | undefined> => {
    const { code, stdout, stderr } = await box.cockpit(...words);
    if (code !== 0) ledger.failures[kind].push(stderr.trim());
    return code === 0 ? stdout : undefined;
  };
  let isOver = false;
  let seed = plan.seed;
  const repeat = async (step: (round: number, roll: (sides: number) => number) => Promise<unknown>): Promise<void> => {
    const dice = fc.sample(fc.noBias(fc.nat()), { seed: seed++, numRuns: 4096 });
    let thrown = 0;
    for (let round = 0; !isOver; round++) await step(round, (sides) => (dice[thrown++ % dice.length] ?? 0) % sides);
  };

  const killer = repeat(async (round, roll) => {
    const { stdout } = await box.cockpit('server', 'status', '--json');
    await sleep(SERVER_LIFE_MS.least + roll(SERVER_LIFE_MS.most - SERVER_LIFE_MS.least));
    signalProcess(JSON.parse(stdout).pid, 'SIGKILL');
    plan.onKill?.(round + 1);
    const hasSucceeded = ledger.echoes > 0 && Object.values(successes(ledger)).every((count) => count > 0);
    isOver = round + 1 >= plan.kills + (hasSucceeded ? 0 : MAX_EXTRA_KILLS);
  });
  const sender = repeat(async (round, roll) => {
    const [session, text] = [`agent-${roll(plan.agents)}`, `message ${round} [ping]`];
    ledger.messages.push({
      session,
      text,
      acknowledged: (await attempt('messages', 'send', session, text)) !== undefined,
    });
    await box.cockpit('wait', session, '--for', 'idle', '--timeout', '30');
  });
  const decider = repeat(async (round) => {
    const name = `brief-${round}`;
    await box.cockpit('new', name, '--detach', '--disposable', '--', 'cat');
    if ((await attempt('closes', 'close', name)) !== undefined) ledger.closed.push(name);
    await sleep(SERVER_LIFE_MS.most / 2);
  });
  const runner = repeat(async () => {
    const id = await attempt('runs', 'run', '[parallel]', '--detach');
    if (id) ledger.runs.push(id.trim());
    await sleep(2 * SERVER_LIFE_MS.most);
  });
  const clients = Array.from({ length: plan.clients }, () => {
    const person = new RestlessPerson(box, plan, ledger);
    return repeat((_, roll) => person.act(roll)).finally(() => person.leave());
  });
  await Promise.all([killer, sender, decider, runner, ...clients]);
  return ledger;
}

/** Types, resizes, switches, stalls and is killed. It keeps to the plain panes, where stray keys mean nothing. */
class RestlessPerson {
  private terminal: TestTerminal | undefined;

  constructor(
    private readonly box: ClaudeSandbox,
    private readonly plan: StormPlan,
    private readonly ledger: Ledger,
  ) {}

  async act(roll: (sides: number) => number): Promise<void> {
    const plain = `plain-${roll(this.plan.plainPanes)}`;
    const { terminal } = this;
    const move = roll(20);
    const typed = `typed ${roll(1_000_000)}.`;
    if (!terminal || terminal.exitCode !== undefined) {
      // One that could not even attach, because the server died under it, has said so and is no crash.
      if (terminal?.output.includes('\x1b[?1049h')) this.ledger.crashes.push(terminal.text());
      this.terminal = this.box.open(['attach', plain]);
    } else if (move === 0) {
      await this.leave();
      this.ledger.clientsKilled++;
    } else if (move === 1) {
      signalProcess(terminal.pid, 'SIGSTOP');
      await sleep(roll(3000));
      signalProcess(terminal.pid, 'SIGCONT');
    } else if (move < 5) terminal.resize(20 + roll(180), 5 + roll(55));
    else if (move < 9) terminal.command(String(roll(Math.min(10, this.plan.plainPanes))));
    else terminal.type(`${typed}\r`);
    await sleep(100 + roll(400));
    if (terminal?.shows(typed)) this.ledger.echoes++;
  }

  async leave(): Promise<void> {
    await this.terminal?.kill();
    this.terminal = undefined;
  }
}
