import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type Fields, isFields } from '../../../transcript/records/fields.ts';
import { messageOf, usageError } from '../../base/errors.ts';
import { readObject } from '../files/json.ts';
import { namesIn } from '../files/transcripts.ts';
import type { Environment } from './environment.ts';

export function isInline(value: string): boolean {
  return value.trimStart().startsWith('{');
}

/** The value of `--settings`: JSON, or the name of a file of it. Errors quote none of it, as it may hold secrets. */
export function readSettings(value: string, cwd: string): Fields {
  const name = isInline(value) ? 'the JSON given to --settings' : `the settings file ${value}`;
  let settings: unknown;
  try {
    settings = JSON.parse(isInline(value) ? value : legacyHookDecode(readFileSync(resolve(cwd, value))).trim() || '{}');
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    throw usageError('bad-settings', `cannot read ${name}: ${cause}`);
  }
  if (!isFields(settings)) throw usageError('bad-settings', `cannot read ${name}: it is not a JSON object`);
  return settings;
}

/** Claude Code takes only the last `--settings`, so the user's and cockpit's have to become one. */
export function withHooks(settings: Fields, added: Readonly<Record<string, readonly unknown[]>>): Fields {
  const hooks = { ...(isFields(settings.hooks) ? settings.hooks : {}) };
  for (const [event, groups] of Object.entries(added)) hooks[event] = [hooks[event] ?? [], groups].flat();
  return { ...settings, hooks };
}

/** Variables, and the commands that produce credentials, which are often just an `echo` of them. */
const SECRET_KEYS = new Set(['env', 'apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'otelHeadersHelper']);

export function splitSecrets(settings: Fields): { plain: Fields; secret: Fields } {
  const entries = Object.entries(settings);
  return {
    plain: Object.fromEntries(entries.filter(([key]) => !SECRET_KEYS.has(key))),
    secret: Object.fromEntries(entries.filter(([key]) => SECRET_KEYS.has(key))),
  };
}

const MANAGED_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

/** An organisation can make Claude Code refuse to start with `--plugin-dir`. */
export function allowsPluginFlag(env: Environment, configDir: string): boolean {
  const managed = [MANAGED_FOLDER, env.CLAUDE_CODE_MANAGED_SETTINGS_PATH ?? []].flat().flatMap((folder) => {
    const dropIns = join(folder, 'managed-settings.d');
    return [join(folder, 'managed-settings.json'), ...namesIn(dropIns).map((name) => join(dropIns, name))];
  });
  return ![...managed, join(configDir, 'remote-settings.json')].some((file) => readObject(file)?.disableSideloadFlags);
}
