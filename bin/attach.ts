import { pathsFor } from '../src/mux/base/paths.ts';
import { isClaude } from '../src/mux/claude/launch/program.ts';
import { type Attachment, runClient, settingsFrom } from '../src/mux/client/attach.ts';
import { terminalRoom } from '../src/mux/client/stage.ts';
import { openLink } from '../src/mux/protocol/reconnecting-link.ts';
import type { Size } from '../src/mux/screen/screen.ts';
import { requireTerminal } from '../src/mux/ui/display/display.ts';
import { printableLine } from '../src/transcript/text/printable.ts';
import { commandLine } from './command-line.ts';
import { connect, type Destination } from './connect.ts';
import { print } from './output.ts';
import { switchOuterClient } from './switch-client.ts';

export interface AttachOptions extends Destination, Pick<Attachment, 'session' | 'chat' | 'notice' | 'observed'> {
  /** Where Claude Code starts if there is no session yet. */
  readonly cwd?: string;
}

/** Runs the client on this process's terminal, until the person detaches. */
export async function attach(options: AttachOptions): Promise<void> {
  const { host, env, readOnly = false, paths = pathsFor(env), cwd } = options;
  requireTerminal();
  if (!readOnly && !options.observed && (await switchOuterClient({ ...options, paths }))) return;
  // Before the terminal is taken over, since ssh may have a question for the person.
  const link = await openLink((attempt) => connect({ host, env, paths, readOnly, ...attempt }));
  try {
    const folder = cwd ?? (host === undefined ? process.cwd() : '~');
    const parting = await runClient(link, { ...options, host, paths, readOnly, folder, commandLine });
    if (typeof parting === 'number') process.exitCode = parting;
    else if (!options.observed) print(`[${printableLine(parting)}]`);
  } finally {
    link.close();
  }
}

/** The size that a command's pane will have once this terminal is attached, so that it can start at that size. */
export async function roomFor(command: readonly string[]): Promise<Size> {
  return terminalRoom((await settingsFrom(pathsFor())).config, isClaude(command));
}

/** Runs a client that shows only the chat of an agent in a pane of tmux, until that agent ends. */
export function attachObserved({ id }: { id: string }, { showTerminal = (): void => {} } = {}): Promise<void> {
  return attach({ observed: { id, showTerminal } });
}
