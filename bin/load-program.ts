import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { STARTED } from '../src/mux/base/key-latency.ts';
import { pathsFor } from '../src/mux/base/paths.ts';

// A pack is a line of JSON with an id and each part's name and length, and then the parts.

function unpack(file: string): { id: string; parts: Map<string, Buffer> } {
  const bytes = readFileSync(file);
  let at = bytes.indexOf('\n') + 1;
  const { id, lengths }: { id: string; lengths: [string, number][] } = JSON.parse(bytes.toString('utf8', 0, at));
  const parts = new Map<string, Buffer>();
  for (const [name, length] of lengths) {
    parts.set(name, bytes.subarray(at, at + length));
    at += length;
  }
  if (at !== bytes.length) throw new Error(`${file} is damaged; install cockpit again`);
  return { id, parts };
}

/** What V8 compiled for the last client. Its id names the format, the build and the Node that it is good for. */
function readCodeCache(id: string): Map<string, Buffer> {
  try {
    const cache = unpack(join(pathsFor().state, 'code-cache'));
    if (cache.id === id) return cache.parts;
  } catch {
    // Without it, a start is only slower.
  }
  return new Map();
}

function writeCodeCache(id: string, parts: ReadonlyMap<string, Buffer>): void {
  const file = join(pathsFor().state, 'code-cache');
  const draft = `${file}.${process.pid}`;
  const head = JSON.stringify({ id, lengths: [...parts].map(([name, { length }]) => [name, length]) });
  try {
    // V8 trusts these bytes, so they get their name only once they are on the disk.
    writeFileSync(draft, Buffer.concat([Buffer.from(`${head}\n`), ...parts.values()]), { flush: true });
    renameSync(draft, file);
  } catch {
    rmSync(draft, { force: true });
  }
}

/**
 * Runs the main program. All its chunks are read now and compiled when they are first used, so a client outlives an
 * upgrade that replaces them. A client that had to compile any of them as it started keeps V8's work for the next.
 */
export function runMainProgram(entryUrl: string): void {
  const folder = fileURLToPath(new URL('main', entryUrl));
  const { id, parts: sources } = unpack(`${folder}.pack`);
  const cacheId = `1 ${id} ${process.version} ${process.arch}`;
  const cached = readCodeCache(cacheId);
  const loaded = new Map<string, { script: Script; exports: unknown }>();
  const requireFromDisk = createRequire(entryUrl);

  function load(name: string): unknown {
    const source = sources.get(name);
    if (!source) return requireFromDisk(name);
    if (!loaded.has(name)) {
      const wrapped = `(function (module, exports, require, __dirname, entryUrl) {${source}\n})`;
      const script = new Script(wrapped, { filename: join(folder, name), cachedData: cached.get(name) });
      const module = { script, exports: {} };
      script.runInThisContext()(module, module.exports, load, folder, entryUrl);
      loaded.set(name, module);
    }
    return loaded.get(name)?.exports;
  }

  process.once(STARTED, () => {
    if ([...loaded.values()].every(({ script }) => script.cachedDataRejected === false)) return;
    for (const [name, { script }] of loaded) cached.set(name, script.createCachedData());
    writeCodeCache(cacheId, cached);
  });
  load('./main.cjs');
}
