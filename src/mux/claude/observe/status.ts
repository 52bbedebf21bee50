import type { StatusFile } from '../files/status-files.ts';
import type { LiveStatus } from '../terminal/driver.ts';

export interface Activity {
  readonly status: LiveStatus;
  /** Subagents and commands at work in the background, which do not make the session itself `working`. */
  readonly background: number;
  /** What Claude Code waits for, or the error that ended its turn. */
  readonly note: string | null;
  /** How cockpit is out of step with it, and what to do. */
  readonly problem: string | null;
}

/** What Claude Code says of itself. */
export interface StatusSignals {
  /** The terminal's OSC 7501 reports by id. Under tmux there are none. */
  readonly reports: Readonly<Record<string, string>>;
  readonly file: StatusFile | null;
  /** From the transcript: the last turn has ended, and left this many subagents running. */
  readonly leftRunning: number;
}

export interface Reported extends Omit<Activity, 'problem'> {
  /** The turn ran to its end, so the transcript is sure to record that. After Esc it may not. */
  readonly completed: boolean;
}

const REPORTED = new Map<string | undefined, LiveStatus>([
  ['idle', 'idle'],
  ['done', 'idle'],
  ['error', 'idle'],
  ['working', 'working'],
  ['blocked', 'waiting'],
]);

/** A report is `key=value` pairs between colons. */
function fieldsOf(report: string): Map<string, string> {
  return new Map(report.split(':').map((pair) => [pair.split('=', 1)[0] ?? '', pair.slice(pair.indexOf('=') + 1)]));
}

export function reportedBy({ reports, file, leftRunning }: StatusSignals): Reported {
  const own = fieldsOf(reports[''] ?? '');
  const state = own.get('state');
  const reported = REPORTED.get(state);
  // A menu such as /model shows only in the file, and a lost login is reported as a block that has no dialog.
  const trustsFile =
    (reported === 'idle' && file?.status === 'waiting') || (reported === 'waiting' && file?.status === 'idle');
  const said = (trustsFile ? file?.status : reported) ?? file?.status ?? 'starting';
  const tasks = Object.keys(reports).filter((id) => id !== '').length;
  const background = reported ? tasks : file?.hasShell ? 1 : said === 'idle' ? 0 : leftRunning;
  // It goes on saying that it works for as long as anything that it started does.
  const turnIsOver = leftRunning > 0 || file?.hasShell;
  const status = said === 'working' && turnIsOver && background > 0 ? 'idle' : said;
  const message = state === 'blocked' || state === 'error' ? own.get('msg') : undefined;
  const note = message ? Buffer.from(message, 'base64').toString() : null;
  return {
    status,
    background,
    note,
    completed: state === 'done' || state === 'error' || trustsFile || status !== said,
  };
}
