import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { environmentFor, writeConfiguration } from '../../replay/api/configuration.ts';
import { type ScriptedApi, startScriptedApi } from './scripted-api.ts';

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
  mkdirSync(project, { recursive: true });
  for (const [name, content] of Object.entries(PROJECT_FILES)) writeFileSync(join(project, name), content);
  const cwd = realpathSync(project);
  writeConfiguration(configDir, cwd, settings);
  const api = await startScriptedApi(cwd, fallback);
  return { api, env: environmentFor(configDir, api.url) };
}
