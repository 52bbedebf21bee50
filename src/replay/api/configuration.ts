import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const KEY = 'dummy-key-for-the-scripted-api';
/** Claude Code remembers an approved key by this many of its last characters. */
const KEY_TAIL = 20;

/** Makes a configuration in which Claude Code starts in `project` with no account and no first-run dialog. */
export function writeConfiguration(configDir: string, project: string, settings: object = {}): void {
  const state = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    customApiKeyResponses: { approved: [KEY.slice(-KEY_TAIL)], rejected: [] },
    projects: { [project]: { hasTrustDialogAccepted: true, allowedTools: [] } },
  };
  mkdirSync(configDir, { recursive: true });
  writeFileSync(join(configDir, '.claude.json'), JSON.stringify(state));
  writeFileSync(
    join(configDir, 'settings.json'),
    JSON.stringify({ permissions: { defaultMode: 'default' }, ...settings }),
  );
}

/** What points Claude Code at that configuration and the API on loopback, and at nothing else. */
export function environmentFor(configDir: string, url: string): Record<string, string> {
  return {
    CLAUDE_CONFIG_DIR: configDir,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
  };
}
