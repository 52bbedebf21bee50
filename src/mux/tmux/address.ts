/** Where a Claude Code that tmux hosts is. Its id says all of this, so a new server can take over from the last. */
export interface Address {
  readonly socket: string;
  readonly pane: string;
  readonly pid: number;
}

export function idOf({ socket, pane, pid }: Address): string {
  return `tmux:${pane}:${pid}:${socket}`;
}

export function addressOf(id: string): Address | undefined {
  const [, pane, pid, socket] = /^tmux:(%\d+):(\d+):(\/[^\0]*)$/.exec(id) ?? [];
  return pane && socket ? { socket, pane, pid: Number(pid) } : undefined;
}
