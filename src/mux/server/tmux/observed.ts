import { hostname } from 'node:os';
import { basename } from 'node:path';
import { usageError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { environmentOf, type ProcessEntry, processEntry } from '../../base/process-table.ts';
import { Agent } from '../../claude/agent.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { factsOf } from '../../sessions/agent-facts.ts';
import { type Address, idOf } from '../../tmux/address.ts';
import { claudeAt, type RunningClaude } from '../../tmux/find-claude.ts';
import { TmuxTerminal } from '../../tmux/terminal.ts';
import { Tmux } from '../../tmux/tmux.ts';

/** A Claude Code that tmux hosts. It has no hooks and no desired state, and is never started or ended from here. */
export class Observed {
  readonly agent: Agent;
  private readonly process: ProcessEntry;
  private readonly claude: RunningClaude;
  private readonly terminal: TmuxTerminal;

  constructor(
    private readonly address: Address,
    log: Log,
  ) {
    const { socket, pane, pid } = address;
    const [process, claude] = [processEntry(pid), claudeAt(pid)];
    if (!process || !claude) throw usageError('not-running', `the Claude Code in tmux pane ${pane} has ended`);
    this.process = process;
    this.claude = claude;
    this.terminal = new TmuxTerminal(new Tmux(socket, environmentOf(pid)), pane, () => this.obstacle());
    this.agent = new Agent({ terminal: this.terminal, configDir: claude.configDir, folder: null, log });
    this.agent.setProcess({ pid });
  }

  get isRunning(): boolean {
    return processEntry(this.process.pid)?.started === this.process.started;
  }

  private obstacle(): string | null {
    if (!this.isRunning) return 'Claude Code has ended';
    return processEntry(this.process.pid)?.stopped ? 'Claude Code is suspended: run fg in its pane' : null;
  }

  get info(): SessionInfo {
    const { activity } = this.agent;
    const { file, pid } = this.claude;
    return {
      id: idOf(this.address),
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
