/** Where a Claude Code that tmux hosts is. Its session id encodes all of this, so a new server can take over from the last. */
export interface TmuxAddress {
  readonly socket: string;
  readonly pane: string;
  readonly pid: number;
}

export function tmuxIdOf({ socket, pane, pid }: TmuxAddress): string {
  return `tmux:${pane}:${pid}:${socket}`;
}

export function tmuxAddressOf(id: string): TmuxAddress | undefined {
  const [, pane, pid, socket] = /^tmux:(%\d+):(\d+):(\/[^\0]*)$/.exec(id) ?? [];
  return pane && socket ? { socket, pane, pid: Number(pid) } : undefined;
}
