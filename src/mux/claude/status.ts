import type { StatusFile } from './files.ts';

export type LiveStatus = 'starting' | 'idle' | 'working' | 'waiting';

export interface Activity {
  readonly status: LiveStatus;
  /** Subagents at work, which do not make the session itself `working`. */
  readonly background: number;
  /** What Claude Code says it waits for, or the error that ended its turn. */
  readonly note: string | null;
}

const REPORTED = new Map<string | undefined, LiveStatus>([
  ['idle', 'idle'],
  ['done', 'idle'],
  ['error', 'idle'],
  ['working', 'working'],
  ['blocked', 'waiting'],
]);

/** An OSC 7501 report is `key=value` pairs between colons. */
function fieldsOf(report: string): Map<string, string> {
  return new Map(report.split(':').map((pair) => [pair.split('=', 1)[0] ?? '', pair.slice(pair.indexOf('=') + 1)]));
}

/** `reports` are the terminal's OSC 7501 reports by id; under tmux there are none. */
export function activityOf(reports: Readonly<Record<string, string>>, file: StatusFile | null): Activity {
  const own = fieldsOf(reports[''] ?? '');
  const background = Object.keys(reports).filter((id) => id !== '').length;
  const reported = REPORTED.get(own.get('state'));
  const message = own.get('msg');
  const note = message ? Buffer.from(message, 'base64').toString() : (file?.waitingFor ?? null);
  // A menu such as /model shows only in the file.
  const status =
    file?.status === 'waiting' && reported === 'idle' ? 'waiting' : (reported ?? file?.status ?? 'starting');
  return { status, background, note };
}
