import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';

/**
 * Runs the main program, from the folder beside the entry file. All its chunks are read now and compiled when they
 * are first used, so a client starts quickly and yet outlives an upgrade that replaces them.
 */
export function runMainProgram(entryUrl: string): void {
  const folder = fileURLToPath(new URL('main', entryUrl));
  const sources = new Map(readdirSync(folder).map((name) => [`./${name}`, readFileSync(join(folder, name))]));
  const modules = new Map<string, unknown>();
  const requireFromDisk = createRequire(entryUrl);

  function load(name: string): unknown {
    const source = sources.get(name);
    if (!source) return requireFromDisk(name);
    if (!modules.has(name)) {
      const module = { exports: {} };
      const scope = { module, exports: module.exports, require: load, __dirname: folder, entryUrl };
      compileFunction(source.toString(), Object.keys(scope), { filename: join(folder, name) })(...Object.values(scope));
      modules.set(name, module.exports);
    }
    return modules.get(name);
  }
  load('./main.cjs');
}
