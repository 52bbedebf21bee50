import { CockpitError } from '../../src/mux/base/errors.ts';
import { isFolder } from '../../src/mux/base/file-system.ts';
import { findTranscript, isConversationId, projectsFolder } from '../../src/mux/claude/files/transcripts.ts';
import { configDirOf } from '../../src/mux/claude/launch/environment.ts';
import type { RunInfo } from '../../src/mux/protocol/api/runs.ts';
import { resumeCommand } from '../../src/mux/runs/continue.ts';
import { isLive } from '../../src/replay/runs/state.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import { print } from '../io/output.ts';
import type { continueSpec } from '../specs/runs.ts';
import type { Args } from '../specs/spec.ts';

export async function run({ run: ref, name, detach, rest }: Args<typeof continueSpec>): Promise<void> {
  const session = await withServer({}, async (server) => {
    const run = await server.call('runs.get', { run: ref });
    const cwd = run.cwd !== null && isFolder(run.cwd) ? run.cwd : process.cwd();
    const command = [...resumeCommand(conversationOf(run, cwd)), ...rest];
    return server.call('sessions.create', { name, cwd, command, disposable: false });
  });
  if (detach || !process.stdin.isTTY || !process.stdout.isTTY) print(printableLine(session.name));
  else await (await import('./attach.ts')).attach({ session: session.id });
}

function conversationOf(run: RunInfo, cwd: string): string {
  const refusal = (cause: string): CockpitError => new CockpitError('cannot-continue', `run ${run.id} ${cause}`);
  if (isLive(run)) throw refusal(`is still ${run.state}`);
  if (!isConversationId(run.conversation)) throw refusal('has no conversation');
  const configDir = configDirOf(process.env, cwd);
  if (findTranscript(configDir, run.conversation)) return run.conversation;
  const projects = projectsFolder(configDir);
  throw refusal(`has no transcript in ${projects}; it ran ${run.imported ? 'elsewhere' : `on ${run.host}`}`);
}
