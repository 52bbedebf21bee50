import { environmentOf, folderOf, type ProcessEntry, processTable } from '../base/process-table.ts';
import { processTree } from '../base/process-tree.ts';
import { isLive, readStatusFile, type StatusFile } from '../claude/files/status-files.ts';
import { configDirOf } from '../claude/launch/environment.ts';
import { listPanes, type Tmux, type TmuxPane } from './tmux.ts';

export interface RunningClaude {
  readonly pid: number;
  readonly configDir: string;
  readonly file: StatusFile;
}

export interface ClaudePane {
  readonly pane: TmuxPane;
  readonly claude: RunningClaude;
}

/** A process is a Claude Code if there is a status file for it in the configuration folder of its own environment. */
export function claudeAt(pid: number): RunningClaude | undefined {
  const configDir = configDirOf(environmentOf(pid), folderOf(pid) ?? '/');
  const file = readStatusFile(configDir, pid);
  return file && isLive(file) ? { pid, configDir, file } : undefined;
}

/** The outermost one, since its tools may run others. */
export function claudeIn(pane: TmuxPane, table: readonly ProcessEntry[] = processTable()): RunningClaude | undefined {
  for (const { pid } of processTree(pane.pid, table)) {
    const claude = claudeAt(pid);
    if (claude) return claude;
  }
  return undefined;
}

export async function claudePanes(tmux: Tmux): Promise<ClaudePane[]> {
  const panes = await listPanes(tmux);
  const table = processTable();
  return panes.flatMap((pane) => {
    const claude = claudeIn(pane, table);
    return claude ? [{ pane, claude }] : [];
  });
}
