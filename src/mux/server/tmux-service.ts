import { hostname } from 'node:os';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { environmentOf, type ProcessEntry, processEntry } from '../base/process-table.ts';
import { Agent } from '../claude/agent.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { tmuxApi } from '../protocol/api/tmux.ts';
import { aborted } from '../protocol/method.ts';
import type { ServerContext, Service } from '../protocol/service.ts';
import { factsOf } from '../sessions/agent-facts.ts';
import { type TmuxAddress, tmuxAddressOf, tmuxIdOf } from '../tmux/address.ts';
import { claudeAt, type RunningClaude } from '../tmux/find-claude.ts';
import { TmuxTerminal } from '../tmux/terminal.ts';
import { Tmux } from '../tmux/tmux.ts';

export interface TmuxService extends Service<typeof tmuxApi> {
  /** Undefined if this is not the id of a Claude Code that tmux hosts. Throws if that one has ended. */
  observed(ref: string): Agent | undefined;
}

interface Observation {
  readonly observed: ObservedClaude;
  /** Not aborted when the server stops, since the chat then waits for the next one. */
  readonly dropped: AbortController;
  watchers: number;
  usedAt: number;
}

/** A process gets no signal when one that is not its child ends, so it has to poll. */
const CHECK_MS = 500;
/** Long enough for a chat to reconnect, or a message on its way to be confirmed. */
const LINGER_MS = 3000;

/** Observes each Claude Code in tmux that a client asks about, for as long as one does. */
export async function startTmux({ log }: ServerContext): Promise<TmuxService> {
  const observations = new Map<string, Observation>();
  let timer: NodeJS.Timeout | undefined;

  function observe(id: string): Observation {
    const address = tmuxAddressOf(id);
    if (!address) throw usageError('unknown-session', `${id} is not a Claude Code in tmux`);
    const observation = observations.get(id) ?? {
      observed: new ObservedClaude(address, log),
      dropped: new AbortController(),
      watchers: 0,
      usedAt: 0,
    };
    observation.usedAt = performance.now();
    observations.set(id, observation);
    timer ??= setInterval(sweep, CHECK_MS);
    return observation;
  }

  function sweep(): void {
    for (const [id, observation] of observations) {
      if (observation.watchers > 0) observation.usedAt = performance.now();
      if (observation.observed.isRunning && performance.now() - observation.usedAt < LINGER_MS) continue;
      observations.delete(id);
      observation.dropped.abort();
      observation.observed.close().catch((error) => log('cannot let go of a tmux pane', error));
    }
    if (observations.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  }

  return {
    observed: (ref) => tmuxAddressOf(ref) && observe(ref).observed.agent,
    handlers: {
      async 'tmux.watch'({ session }, _caller, writer) {
        const observation = observe(session);
        const { observed } = observation;
        let sent: SessionInfo | undefined;
        const sendIfChanged = async (): Promise<void> => {
          await writer.ready();
          const { info } = observed;
          if (!isDeepStrictEqual(info, sent)) writer.emit([info]);
          sent = info;
        };
        const stop = observed.agent.onChange(sendIfChanged);
        observation.watchers++;
        await sendIfChanged();
        await Promise.race([aborted(writer.signal), aborted(observation.dropped.signal)]);
        observation.watchers--;
        stop();
      },
    },
    async close() {
      clearInterval(timer);
      await Promise.all([...observations.values()].map(({ observed }) => observed.close()));
    },
  };
}

/** A Claude Code that tmux hosts. It has no hooks and no desired state, and is never started or ended from here. */
class ObservedClaude {
  readonly agent: Agent;
  private readonly process: ProcessEntry;
  private readonly claude: RunningClaude;
  private readonly terminal: TmuxTerminal;

  constructor(
    private readonly address: TmuxAddress,
    log: Log,
  ) {
    const { socket, pane, pid } = address;
    const [process, claude] = [processEntry(pid), claudeAt(pid)];
    if (!process || !claude) throw usageError('not-running', `the Claude Code in tmux pane ${pane} has ended`);
    this.process = process;
    this.claude = claude;
    this.terminal = new TmuxTerminal(new Tmux(socket, environmentOf(pid)), pane, () => this.whyNoInput());
    this.agent = new Agent({ terminal: this.terminal, configDir: claude.configDir, folder: null, log });
    this.agent.setProcess({ pid });
  }

  get isRunning(): boolean {
    return processEntry(this.process.pid)?.started === this.process.started;
  }

  private whyNoInput(): string | null {
    if (!this.isRunning) return 'Claude Code has ended';
    return processEntry(this.process.pid)?.stopped ? 'Claude Code is suspended: run fg in its pane' : null;
  }

  get info(): SessionInfo {
    const { activity } = this.agent;
    const { file, pid } = this.claude;
    return {
      id: tmuxIdOf(this.address),
      name: basename(file.cwd) || 'claude',
      host: hostname(),
      cwd: file.cwd,
      desired: 'warm',
      status: activity?.status ?? 'exited',
      pid,
      kind: 'claude',
      disposable: false,
      local: true,
      createdAt: file.startedAt || 0,
      statusSince: 0,
      seen: [],
      exitCode: null,
      note: activity?.problem ?? activity?.note ?? null,
      background: activity?.background ?? 0,
      ...factsOf(this.agent),
    };
  }

  async close(): Promise<void> {
    this.terminal.close();
    await this.agent.close();
  }
}
