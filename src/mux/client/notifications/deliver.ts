import { spawn } from 'node:child_process';
import { truncate } from '../../../transcript/text/spans.ts';
import type { Config } from '../../config/schema.ts';
import type { StatusNotice } from '../../ui/status.ts';
import type { Workspace } from '../workspace.ts';

type Way = Config['notifications']['via'][number];

/** Terminals cut or drop longer ones. */
const MAX_TITLE = 80;
const MAX_BODY = 200;
/** A command that hangs is ended, so that they do not pile up. */
const COMMAND_TIMEOUT_MS = 30_000;

/** Neither part can be taken for an option of the command, or for one of OSC 9's numbered requests. */
function harmless({ title, body }: StatusNotice): StatusNotice {
  return { title: truncate(`cockpit: ${title}`, MAX_TITLE), body: truncate(body, MAX_BODY).replace(/^-/, '–') };
}

function sequenceFor(way: Exclude<Way, 'bell'>, { title, body }: StatusNotice): string {
  if (way === 'osc9') return `\x1b]9;${title}: ${body}\x07`;
  return `\x1b]777;notify;${title.replaceAll(';', ',')};${body.replaceAll(';', ',')}\x07`;
}

/** tmux swallows these sequences unless they are marked for the terminal outside it. */
function throughTmux(sequence: string): string {
  return process.env.TMUX ? `\x1bPtmux;\x1b${sequence}\x1b\\` : sequence;
}

export function deliver(workspace: Workspace, notices: readonly StatusNotice[]): void {
  const { via, command } = workspace.config.notifications;
  const [program, ...args] = command;
  if (via.includes('bell')) workspace.signalTerminal('\x07');
  for (const notice of notices.map(harmless)) {
    for (const way of new Set(via)) if (way !== 'bell') workspace.signalTerminal(throughTmux(sequenceFor(way, notice)));
    if (!program) continue;
    const failed = (cause: string): void => workspace.flash(`The notification command failed: ${cause}`);
    spawn(program, [...args, notice.title, notice.body], {
      stdio: 'ignore',
      signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS),
    })
      .on('error', (error) => failed(error.message))
      .on('exit', (code) => code && failed(`${program} exited with ${code}`))
      .unref();
  }
}
