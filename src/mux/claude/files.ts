import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readObject, stringOf } from './json.ts';

export interface Conversation {
  readonly id: string;
  /** The file need not exist: there is none before the first prompt. */
  readonly transcript: string;
  readonly cwd: string;
}

/** What a running Claude Code says of itself in `sessions/<pid>.json`. */
export interface StatusFile {
  readonly sessionId: string;
  readonly cwd: string;
  readonly name: string | null;
  /** Null for a moment at the start. `working` lasts while a background subagent runs. */
  readonly status: 'idle' | 'working' | 'waiting' | null;
  readonly waitingFor: string | null;
  /** It is idle, and a command runs on in the background. */
  readonly hasShell: boolean;
  /** A file older than the process is one that SIGKILL left to an earlier owner of the pid. */
  readonly startedAt: number;
  /** When the status last changed. */
  readonly since: number;
}

const STATUSES = new Map<unknown, StatusFile['status']>([
  ['idle', 'idle'],
  ['shell', 'idle'],
  ['busy', 'working'],
  ['waiting', 'waiting'],
]);
/** An id becomes a file's name and an argument. */
const CONVERSATION_ID = /^\w[\w-]*$/;
/** Claude Code cuts a longer folder name, and adds a hash. */
const MAX_FOLDER_LENGTH = 200;

function statusFolder(configDir: string): string {
  return join(configDir, 'sessions');
}

export function statusFilePath(configDir: string, pid: number): string {
  return join(statusFolder(configDir), `${pid}.json`);
}

/** The pids that have a status file, whether or not they still run. */
export function statusFilePids(configDir: string): number[] {
  const names = namesIn(statusFolder(configDir));
  return names.flatMap((name) => /^(\d+)\.json$/.exec(name)?.[1] ?? []).map(Number);
}

export function readStatusFile(configDir: string, pid: number): StatusFile | null {
  const found = readObject(statusFilePath(configDir, pid));
  if (!isConversationId(found?.sessionId) || typeof found.cwd !== 'string') return null;
  return {
    sessionId: found.sessionId,
    cwd: found.cwd,
    name: stringOf(found.name),
    status: STATUSES.get(found.status) ?? null,
    waitingFor: stringOf(found.waitingFor),
    hasShell: found.status === 'shell',
    startedAt: Number(found.startedAt),
    since: Number(found.statusUpdatedAt) || 0,
  };
}

export function isConversationId(id: unknown): id is string {
  return typeof id === 'string' && CONVERSATION_ID.test(id);
}

export function projectFolderName(realCwd: string): string {
  const name = realCwd.replace(/[^A-Za-z0-9]/g, '-');
  if (name.length <= MAX_FOLDER_LENGTH) return name;
  let hash = 0;
  for (let at = 0; at < realCwd.length; at++) hash = (Math.imul(hash, 31) + realCwd.charCodeAt(at)) | 0;
  return `${name.slice(0, MAX_FOLDER_LENGTH)}-${Math.abs(hash).toString(36)}`;
}

/** Where Claude Code puts a conversation that it starts in `cwd`. */
export function conversationIn(configDir: string, cwd: string, id: string): Conversation {
  return { id, cwd, transcript: join(projectFolder(configDir, cwd), `${id}.jsonl`) };
}

/** What `--continue` would pick. It says nothing of which conversation a running process is in. */
export function latestConversationIn(configDir: string, cwd: string): string | undefined {
  const folder = projectFolder(configDir, cwd);
  const names = namesIn(folder).filter((name) => name.endsWith('.jsonl'));
  const written = (name: string): number => statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const dated = names.map((name) => ({ id: basename(name, '.jsonl'), at: written(name) }));
  return dated.sort((a, b) => b.at - a.at)[0]?.id;
}

/** Claude Code finds a conversation in the folder of any project. */
export function findTranscript(configDir: string, id: string): string | undefined {
  const projects = projectsFolder(configDir);
  return namesIn(projects)
    .map((name) => join(projects, name, `${id}.jsonl`))
    .find((path) => existsSync(path));
}

export function projectsFolder(configDir: string): string {
  return join(configDir, 'projects');
}

function projectFolder(configDir: string, cwd: string): string {
  return join(projectsFolder(configDir), projectFolderName(realPath(cwd)));
}

/** A folder that has not been made yet holds nothing. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
