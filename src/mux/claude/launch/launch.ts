import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Fields, isFields } from '../../../transcript/records/fields.ts';
import { findProgram } from '../../host/programs.ts';
import { usageError } from '../../protocol/errors.ts';
import { type Conversation, conversationIn, isConversationId } from '../files.ts';
import { hooksFor } from '../hooks/commands.ts';
import { writePlugin } from '../hooks/plugin.ts';
import { parseObject } from '../json.ts';
import {
  type Argument,
  findFlag,
  parseArguments,
  picksConversation,
  withoutOneShots,
  wordsBesides,
} from './arguments.ts';
import { configDirOf, type Environment, paneEnvironment } from './environment.ts';
import { locateClaude } from './program.ts';
import { isInline, readSettings, splitSecrets, withHooks } from './settings.ts';

/** What is kept of a first start in order to resume. It holds no prompt and no secret, so it can be stored. */
export interface Recipe {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly configDir: string;
  /** Whether CLAUDE_CONFIG_DIR was set: setting it, even to the default, moves `.claude.json`. */
  readonly namesConfigDir: boolean;
}

export interface Launch {
  readonly command: string[];
  readonly cwd: string;
  readonly env: Record<string, string>;
  /** Null where Claude Code will pick one, as under `--continue`. */
  readonly conversation: Conversation | null;
  /** Whether it goes on with a transcript that exists. */
  readonly resumes: boolean;
  /** Its arguments hold a prompt, so its first turn begins unasked. */
  readonly prompted?: boolean;
}

export interface FirstStart {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** The name of a git worktree for Claude Code to make. */
  readonly worktree?: string;
}

/** Carries the secret part of inline settings from one start to the next, in the keeper's memory only. */
const SECRETS = 'COCKPIT_SECRET_SETTINGS';
const SETTINGS = '--settings';
const WORKTREES = '/.claude/worktrees/';

/** Throws a usage error for a missing `claude`, or for settings that cannot be read. */
export function recipeFor({ command, cwd, env }: FirstStart): Recipe {
  const kept = withoutOneShots(parseArguments(command.slice(1)));
  const given = findFlag(kept, SETTINGS)?.value;
  const settings = given === undefined ? [] : [SETTINGS, withPlainSettings(given, readSettings(given, cwd))];
  return {
    command: [locate(command[0], env), ...wordsBesides(kept, SETTINGS), ...settings],
    cwd,
    configDir: configDirOf(env, cwd),
    namesConfigDir: Boolean(env.CLAUDE_CONFIG_DIR),
  };
}

function withPlainSettings(given: string, settings: Fields): string {
  return isInline(given) ? JSON.stringify(splitSecrets(settings).plain) : given;
}

/** `folder` is the agent's own, where its hooks leave word. */
export function firstLaunch(start: FirstStart, folder: string): Launch {
  const { command, cwd, worktree } = start;
  const parsed = parseArguments(command.slice(1));
  const settings = settingsOf(parsed, cwd);
  const { [SECRETS]: _inherited, ...env } = paneEnvironment(start.env);
  const { secret } = splitSecrets(isInline(findFlag(parsed, SETTINGS)?.value ?? '') ? settings : {});
  if (Object.keys(secret).length > 0) env[SECRETS] = JSON.stringify({ [folder]: secret });

  const chosen = findFlag(parsed, '--session-id');
  const picked = picksConversation(parsed);
  const id = chosen ? chosen.value : picked ? undefined : randomUUID();
  const added = [
    ...(chosen || id === undefined ? [] : ['--session-id', id]),
    ...(worktree === undefined || findFlag(parsed, '--worktree') ? [] : [`--worktree=${worktree}`]),
  ];
  return {
    command: [
      locate(command[0], env),
      ...added,
      ...settingsFlags(settings, parsed, folder),
      ...wordsBesides(parsed, SETTINGS),
    ],
    cwd,
    env,
    conversation: isConversationId(id) ? conversationIn(configDirOf(env, cwd), cwd, id) : null,
    resumes: picked,
    prompted: parsed.some(({ flag }) => flag === null),
  };
}

/** Goes on in `last` if its transcript exists, and otherwise starts afresh under the same id. */
export function laterLaunch(recipe: Recipe, given: Environment, last: Conversation | null, folder: string): Launch {
  const { CLAUDE_CONFIG_DIR: _wakers, ...env } = paneEnvironment(given);
  if (recipe.namesConfigDir) env.CLAUDE_CONFIG_DIR = recipe.configDir;
  const parsed = parseArguments(recipe.command.slice(1));
  const secret = parseObject(env[SECRETS] ?? '')?.[folder];
  const settings = { ...settingsOf(parsed, recipe.cwd), ...(isFields(secret) ? secret : {}) };

  const resumes = last !== null && existsSync(last.transcript);
  // Claude Code finds its way back into a worktree only from the transcript that made it.
  const cwd = last?.cwd.includes(WORKTREES) && existsSync(last.cwd) ? last.cwd : recipe.cwd;
  const conversation = resumes ? last : conversationIn(recipe.configDir, cwd, last?.id ?? randomUUID());
  return {
    command: [
      relocate(recipe.command[0], env),
      ...[resumes ? '--resume' : '--session-id', conversation.id],
      ...settingsFlags(settings, parsed, folder),
      ...wordsBesides(parsed, SETTINGS),
    ],
    cwd,
    env,
    conversation,
    resumes,
  };
}

function settingsOf(parsed: readonly Argument[], cwd: string): Fields {
  const flag = findFlag(parsed, SETTINGS);
  if (!flag) return {};
  if (flag.value === undefined) throw usageError('bad-settings', '--settings needs JSON or a file');
  return readSettings(flag.value, cwd);
}

/** The user's settings, and cockpit's hooks. */
function settingsFlags(settings: Fields, parsed: readonly Argument[], folder: string): string[] {
  const hooks = hooksFor(folder, !findFlag(parsed, '--print'));
  const given = findFlag(parsed, SETTINGS)?.value;
  const isPrivate = given !== undefined && !isInline(given) && Object.keys(splitSecrets(settings).secret).length > 0;
  // Anyone on the host can read a command line, so the secrets in a file stay in that file.
  if (isPrivate) return [`--plugin-dir=${writePlugin(folder, hooks)}`, SETTINGS, given];
  return [SETTINGS, JSON.stringify(withHooks(settings, hooks))];
}

function locate(program: string | undefined, env: Environment): string {
  return program?.includes('/') ? program : locateClaude(env);
}

/** A new Node version or another installer moves the program between one start and the next. */
function relocate(program: string | undefined, env: Environment): string {
  const gone = program !== undefined && isAbsolute(program) && !findProgram(program, env);
  return locate(gone ? undefined : program, env);
}
