import { resolve } from 'node:path';
import type { EntryDraft } from '../../intent/entry.ts';
import { type SessionState, seenOf } from '../../intent/fold.ts';
import { usageError } from '../base/errors.ts';
import { isFolder } from '../base/file-system.ts';
import { agentFolder } from '../claude/agent.ts';
import type { Environment } from '../claude/launch/environment.ts';
import { type FirstStart, firstLaunch, type Launch, resumeSpecFor } from '../claude/launch/launch.ts';
import { isClaude } from '../claude/launch/program.ts';
import type { SessionInfo, SessionsApi } from '../protocol/api/sessions.ts';
import type { Params } from '../protocol/method.ts';
import type { Caller } from '../protocol/service.ts';
import { checkProgram, plainLaunch } from './launching.ts';
import { checkedName, freeName, nameFrom } from './names.ts';
import type { LocalRecord } from './records.ts';
import type { Registry } from './registry.ts';
import { checkRepository, worktreeName } from './worktree.ts';

type Request = Params<SessionsApi['sessions.create']>;

/** All that can be checked is checked first: a creation cannot be taken back. */
export async function create(registry: Registry, request: Request, { hello }: Caller): Promise<SessionInfo> {
  const { services, host, log, records } = registry;
  const { command, disposable } = request;
  // A caller on another host names its folder from the home folder here.
  const env = hello.env ?? (process.env as Environment);
  const cwd = resolve(env.HOME ?? '/', request.cwd.replace(/^~(?=\/|$)/, '.'));
  const claude = isClaude(command);
  if (!isFolder(cwd)) throw usageError('no-folder', `there is no folder ${cwd}`);
  if (command.some((word) => word.includes('\0'))) throw usageError('bad-command', 'a command cannot hold a NUL');
  if (request.worktree && !claude) throw usageError('bad-command', '--worktree works only with Claude Code');
  if (request.worktree) checkRepository(cwd);

  const { session, started } = await registry.writes(async () => {
    const wanted = nameFrom(claude ? cwd : (command[0] ?? ''));
    const name = request.name === undefined ? freeName(wanted, registry.namesInUse()) : unused(registry, request.name);
    const first: FirstStart = { command, cwd, env, ...(request.worktree && { worktree: worktreeName(name) }) };
    const record: LocalRecord = {
      program: claude ? { kind: 'claude', recipe: resumeSpecFor(first) } : { kind: 'plain', command },
      rest: null,
    };
    const launchAs = (id: string | null): Launch =>
      claude ? firstLaunch(first, id && agentFolder(services.paths, id)) : plainLaunch(command, cwd, env);
    const trial = launchAs(null);
    checkProgram(trial);
    if (record.program.kind === 'claude')
      await registry.conversations.checkFree(trial, record.program.recipe.configDir);

    const creation: EntryDraft = {
      kind: 'create',
      ...stamp(registry, hello.device),
      name,
      host: host.name,
      cwd,
      program: record.program.kind,
      disposable,
    };
    const [entry] = await log.append([creation], ({ id }) => [records.local.change(id, record)]);
    const session = registry.add(entry?.id ?? '', record);
    return { session, started: session.startFirst(launchAs(session.id), request.size) };
  });
  await started;
  return registry.info(session.id);
}

export function rename(registry: Registry, id: string, given: string, { hello }: Caller): Promise<void> {
  return registry.writes(async () => {
    const state = registry.stateOf(id);
    const name = registry.isLocal(state) ? unused(registry, given, id) : checkedName(given);
    if (name !== state.name) await registry.log.append([renaming(registry, state, name, hello.device)]);
  });
}

/** A session that comes back, or is renamed on another host, can find its name taken. It gives way. Call it in turn. */
export async function settleNames(registry: Registry, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    const state = registry.stateOf(id);
    if (state.desired === 'closed' || !registry.isLocal(state)) continue;
    const taken = registry.namesInUse(id);
    if (!taken.has(state.name)) continue;
    await registry.log
      .append([renaming(registry, state, freeName(state.name, taken), registry.host.name)])
      .catch((error) => registry.services.log(`cannot rename ${id}`, error));
  }
}

/** When and where an entry is written. */
export function stamp({ host }: Registry, device: string): Pick<EntryDraft, 'at' | 'device' | 'origin'> {
  return { at: Date.now(), device, origin: host.id };
}

function renaming(registry: Registry, state: SessionState, name: string, device: string): EntryDraft {
  return { kind: 'rename', ...stamp(registry, device), session: state.id, seen: seenOf(state.renames), name };
}

function unused(registry: Registry, given: string, except?: string): string {
  const name = checkedName(given);
  if (registry.namesInUse(except).has(name)) throw usageError('name-in-use', `the name "${name}" is in use`);
  return name;
}
