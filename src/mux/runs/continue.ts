import type { Run } from '../../replay/runs/run.ts';
import { isLive } from '../../replay/runs/state.ts';
import { CockpitError } from '../base/errors.ts';
import { isFolder } from '../base/file-system.ts';
import { findTranscript, isConversationId, projectsFolder } from '../claude/files/transcripts.ts';
import { configDirOf } from '../claude/launch/environment.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { Connection } from '../protocol/connect.ts';

interface ContinueOptions {
  /** A run's id, or the start of it. */
  readonly ref: string;
  readonly name: string | undefined;
  /** More arguments for Claude Code. */
  readonly args: readonly string[];
}

/** Starts a session that goes on with the conversation of a finished run. */
export async function continueRun(server: Connection, { ref, name, args }: ContinueOptions): Promise<SessionInfo> {
  const run = await server.call('runs.get', { run: ref });
  const cwd = run.cwd !== null && isFolder(run.cwd) ? run.cwd : process.cwd();
  const command = ['claude', '--resume', conversationOf(run, cwd), ...args];
  return server.call('sessions.create', { name, cwd, command, disposable: false });
}

function conversationOf(run: Run, cwd: string): string {
  const refusal = (cause: string): CockpitError => new CockpitError('cannot-continue', `run ${run.id} ${cause}`);
  if (isLive(run)) throw refusal(`is still ${run.state}`);
  if (!isConversationId(run.conversation)) throw refusal('has no conversation');
  const configDir = configDirOf(process.env, cwd);
  if (findTranscript(configDir, run.conversation)) return run.conversation;
  const projects = projectsFolder(configDir);
  throw refusal(`has no transcript in ${projects}; it ran ${run.imported ? 'elsewhere' : `on ${run.host}`}`);
}
