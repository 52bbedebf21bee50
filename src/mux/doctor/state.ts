import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '../base/errors.ts';
import type { Paths } from '../base/paths.ts';
import { configDirOf } from '../claude/launch/environment.ts';
import { bindingsFor } from '../client/actions/bindings.ts';
import { loadConfig } from '../config/load.ts';
import { type Connection, connectToServer } from '../protocol/connect.ts';
import { VERSION } from '../protocol/version.ts';
import { type Finding, fault, faultFrom, ok, warning } from './finding.ts';
import { checkSessions } from './sessions.ts';

export function checkHooks(env: NodeJS.ProcessEnv, cwd: string): Finding {
  for (const file of settingsFiles(env, cwd)) {
    const disabled = settingsIn(file)?.disableAllHooks;
    if (disabled === false) break;
    if (!disabled) continue;
    const remedy = 'Remove it to have answers sent as data; until then cockpit answers dialogs by keys.';
    return warning('Hooks', `disableAllHooks is set in ${file}`, remedy);
  }
  return ok('Hooks', 'not disabled in your settings or those of this folder');
}

/** A rule for every command of cockpit's, or for one of those that run any program. */
const BROAD_RULE = /^Bash\((?:\S*\/)?cockpit(?: (?:new|run|send|answer)\b[^*]*)?[ :]?\*\)$/;

export function checkPermissions(env: NodeJS.ProcessEnv, cwd: string): Finding {
  for (const file of settingsFiles(env, cwd)) {
    const allowed = settingsIn(file)?.permissions?.allow;
    const rule = Array.isArray(allowed) ? allowed.find((each) => BROAD_RULE.test(String(each))) : undefined;
    if (rule === undefined) continue;
    const remedy =
      'An agent can run any program that way, unasked. Allow only what it needs, such as Bash(cockpit ls *).';
    return warning('Permissions', `${rule} in ${file} allows everything`, remedy);
  }
  return ok('Permissions', 'no rule here allows Bash(cockpit *), which would allow everything');
}

/** Claude Code's, the one that wins first. */
function settingsFiles(env: NodeJS.ProcessEnv, cwd: string): string[] {
  const project = ['settings.local.json', 'settings.json'].map((name) => join(cwd, '.claude', name));
  return [...project, join(configDirOf(env, cwd), 'settings.json')];
}

function settingsIn(file: string): { disableAllHooks?: unknown; permissions?: { allow?: unknown } } | undefined {
  try {
    return JSON.parse(legacyHookDecode(readFileSync(file)));
  } catch {
    return undefined;
  }
}

export function checkFolder({ state }: Paths): Finding {
  const found = statSync(state, { throwIfNoEntry: false });
  if (!found) return ok('Folder', `${state} will be made on first use`);
  if (!found.isDirectory() || found.uid !== process.getuid?.()) {
    return fault('Folder', `${state} is not a folder of yours`, 'Set COCKPIT_HOME to one that is.');
  }
  if (found.mode & 0o077) return warning('Folder', `others can look into ${state}`, 'Run "chmod 700" on it.');
  return ok('Folder', `${state}, private`);
}

export async function checkConfig({ configFile }: Paths): Promise<Finding> {
  try {
    bindingsFor(await loadConfig(configFile), configFile);
    return ok(
      'Configuration',
      statSync(configFile, { throwIfNoEntry: false }) ? configFile : `defaults (no ${configFile})`,
    );
  } catch (error) {
    return fault('Configuration', messageOf(error), 'Correct it; until then the defaults are used.');
  }
}

export async function checkServer(paths: Paths): Promise<Finding[]> {
  try {
    const server = await connectToServer(paths, { readOnly: true });
    const asking = Promise.all([
      server.call('intent.trouble', {}),
      checkRuns(server),
      server.call('sessions.list', { all: false }),
    ]);
    const [trouble, runs, sessions] = await asking.finally(() => server.close());
    const { version } = server.welcome;
    return [
      version === VERSION
        ? ok('Server', version)
        : warning('Server', `${version}, and this is ${VERSION}`, 'Run "cockpit server restart"; agents keep running.'),
      trouble === null
        ? ok('Store', 'opens')
        : fault(
            'Store',
            trouble,
            'Upgrade cockpit if the store is newer; otherwise restore it from a backup, or move it aside.',
          ),
      runs,
      ...checkSessions(sessions),
    ];
  } catch (error) {
    return [faultFrom('Server', error, `Look at the end of server.log in ${paths.state}.`)];
  }
}

function checkRuns(server: Connection): Promise<Finding> {
  return server.call('runs.list', { limit: 1 }).then(
    () => ok('Run store', 'opens'),
    (error) => faultFrom('Run store', error, 'Headless runs need it; sessions do not.'),
  );
}
