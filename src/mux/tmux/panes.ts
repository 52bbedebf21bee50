import { randomUUID } from 'node:crypto';
import type { Tmux } from './tmux.ts';

export interface TmuxPane {
  /** Such as `%3`. */
  readonly id: string;
  readonly pid: number;
  /** `session:window.pane`, for a person. */
  readonly place: string;
  readonly windowName: string;
  readonly title: string;
  readonly startCommand: string;
}

const FORMATS = [
  '#{pane_id}',
  '#{pane_pid}',
  '#{session_name}:#{window_index}.#{pane_index}',
  '#{window_name}',
  '#{pane_title}',
  '#{pane_start_command}',
];

/** Every pane of the server once, even if its window is in several sessions. */
export async function listPanes(tmux: Tmux): Promise<TmuxPane[]> {
  // No name can hold a separator that is made up afresh.
  const mark = randomUUID();
  const output = await tmux.run(['list-panes', '-a', '-F', `${FORMATS.join(mark)}${mark}${mark}.`]);
  const panes = new Map<string, TmuxPane>();
  for (const record of output.split(`${mark}${mark}.\n`).slice(0, -1)) {
    const [id = '', pid, place = '', windowName = '', title = '', startCommand = ''] = record.split(mark);
    if (!panes.has(id)) panes.set(id, { id, pid: Number(pid), place, windowName, title, startCommand });
  }
  return [...panes.values()];
}
