import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The hooks as a plugin, for when `--settings` has to stay as the user gave it. Returns the plugin's folder. */
export function writePlugin(folder: string, hooks: object): string {
  const plugin = join(folder, 'plugin');
  const files = { '.claude-plugin/plugin.json': { name: 'cockpit' }, 'hooks/hooks.json': { hooks } };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(plugin, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(plugin, name), JSON.stringify(content));
  }
  return plugin;
}
