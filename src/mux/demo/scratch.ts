import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ScriptedApi, startScriptedApi } from './scripted-api.ts';

const KEY = 'dummy-key-for-the-scripted-api';
/** Claude Code remembers an approved key by this many of its last characters. */
const KEY_TAIL = 20;

const PROJECT_FILES = {
  'README.md': '# Shop\n\nA small shop, for trying things out.\n',
  'cart.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n',
};

export interface ScratchOptions {
  /** Both are made if need be. */
  readonly project: string;
  readonly configDir: string;
  /** Added to the user settings, which turn permission prompts on. */
  readonly settings?: object;
  /** The reply to a prompt with no keyword. */
  readonly fallback?: string;
}

export interface Scratch {
  readonly api: ScriptedApi;
  /** What points Claude Code at the scripted API and the scratch configuration, and at nothing else. */
  readonly env: Record<string, string>;
}

/** A small project, and a Claude Code configuration that starts in it with no account and no first-run dialog. */
export async function startScratch({ project, configDir, settings, fallback }: ScratchOptions): Promise<Scratch> {
  for (const folder of [project, configDir]) mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(PROJECT_FILES)) writeFileSync(join(project, name), content);
  const cwd = realpathSync(project);
  const state = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    customApiKeyResponses: { approved: [KEY.slice(-KEY_TAIL)], rejected: [] },
    projects: { [cwd]: { hasTrustDialogAccepted: true, allowedTools: [] } },
  };
  writeFileSync(join(configDir, '.claude.json'), JSON.stringify(state));
  writeFileSync(
    join(configDir, 'settings.json'),
    JSON.stringify({ permissions: { defaultMode: 'default' }, ...settings }),
  );
  const api = await startScriptedApi(cwd, fallback);
  const env = {
    CLAUDE_CONFIG_DIR: configDir,
    ANTHROPIC_BASE_URL: api.url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
  };
  return { api, env };
}
