// An upgrade replaces these files under running processes, so no program opens one after it has started.
// The daemons are one file each. The main program is many chunks in one file, which bin/load-program.ts runs.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { build, transform } from 'esbuild';

const DAEMONS = ['server', 'keeper', 'runner', 'search', 'checker'];
/** Libraries that are slow to load, and that the source requires only when it first needs them. */
const LAZY_LIBRARIES = ['string-width', 'blessed'];
const LAZY_REQUIRE = new RegExp(String.raw`createRequire\(import\.meta\.url\)\('(${LAZY_LIBRARIES.join('|')})'\)`, 'g');

// Libraries are bundled because finding and reading their files is most of a command's start-up time.
const common = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // The first two load native modules. The rest are optional parts of pg and blessed, which cockpit does not use.
  external: ['node-pty', 'level', 'pg-native', 'term.js', 'pty.js'],
  logLevel: 'warning',
  write: false,
};
// Programs are CommonJS, since Node's loader of ES modules takes time and memory of its own.
const oneFile = {
  ...common,
  outdir: 'dist',
  format: 'cjs',
  define: { 'import.meta.url': 'entryUrl' },
  supported: { 'dynamic-import': false },
  banner: { js: `"use strict"; const entryUrl = require('node:url').pathToFileURL(__filename).href;` },
};

function rewrite(filter, loader, pattern, replacement) {
  const setup = (bundler) =>
    bundler.onLoad({ filter }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(pattern, replacement),
      loader,
    }));
  return { name: 'rewrite', setup };
}

/** The bundler does not see through `createRequire`, so this puts `replacement` in place of each lazy require. */
const lazyLibraries = (replacement) => rewrite(/\/src\/.*\.ts$/, 'ts', LAZY_REQUIRE, replacement);
/** It bundles a require of a computed name only if the name has its extension. */
const blessedWidgets = rewrite(/blessed\/lib\/widget\.js$/, 'js', "'./widgets/' + file", "$& + '.js'");

function leaveOut(filter, kinds) {
  const setup = (bundler) =>
    bundler.onResolve({ filter }, ({ kind }) => (kinds.includes(kind) ? { external: true } : undefined));
  return { name: 'leave-out', setup };
}

/** Importing one of Node's own modules runs all its lazy getters, which load many more. Asking for it by name does not. */
function withoutBuiltInImports({ path, text }) {
  const replace = (_, names, module) => `var ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`;
  return { path, text: text.replace(/^import (\{[^}]*\}) from ("node:[\w/]+");$/gm, replace) };
}

/**
 * Only ES modules can be split into chunks, and only CommonJS can be run from memory. The bundler would link chunks with
 * a getter for each name, which is slow to set up and to call. No chunk changes what it exports, so values will do.
 */
async function asCommonJs(chunk) {
  const linked = withoutBuiltInImports(chunk)
    .text.replace(
      /^import (\{[^}]*\}) from ("\.\/[\w-]+\.cjs");$/gm,
      (_, names, from) => `var ${names.replaceAll(' as ', ': ')} = require(${from});`,
    )
    .replace(
      /^export (\{[^}]*\});$/m,
      (_, names) => `module.exports = ${names.replace(/([\w$]+) as ([\w$]+)/g, '$2: $1')};`,
    );
  const { code } = await transform(
    linked.replace(/\bimport\(("\.\/[\w-]+\.cjs")\)/g, 'Promise.resolve($1).then(require)'),
    {
      format: 'cjs',
      banner: '"use strict";',
      define: { 'import.meta.url': 'entryUrl' },
      supported: { 'dynamic-import': false },
      sourcefile: basename(chunk.path),
    },
  );
  return { path: chunk.path, text: code };
}

const chunked = { ...common, outdir: 'dist/main', outExtension: { '.js': '.cjs' } };
const [library, daemons, entry, main, libraries] = await Promise.all([
  build({
    ...common,
    entryPoints: ['src/replay/index.ts'],
    outfile: 'dist/index.mjs',
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [lazyLibraries("require('$1')")],
  }),
  build({
    ...oneFile,
    entryPoints: DAEMONS.map((name) => `bin/processes/${name}.ts`),
    plugins: [lazyLibraries("require('$1')")],
  }),
  build({
    ...oneFile,
    entryPoints: [
      { in: 'bin/cockpit.ts', out: 'cockpit' },
      { in: 'bin/processes/quick.ts', out: 'quick' },
    ],
    // The quick commands hand other hosts, and hits for a terminal, to the main program, so they never load these.
    plugins: [leaveOut(/\/(ssh\/connect|hit-printer)\.ts$/, ['dynamic-import'])],
  }),
  build({
    ...chunked,
    entryPoints: ['bin/processes/main.ts'],
    splitting: true,
    plugins: [lazyLibraries("require('./$1.cjs')"), leaveOut(/^\.\/[\w-]+\.cjs$/, ['require-call'])],
  }),
  build({
    ...chunked,
    format: 'cjs',
    entryPoints: LAZY_LIBRARIES.map((name) => ({ in: name, out: name })),
    plugins: [blessedWidgets],
  }),
]);

/** In the format that bin/load-program.ts describes. */
function packed(chunks) {
  const body = chunks.map(({ text }) => text).join('');
  const lengths = chunks.map(({ path, text }) => [`./${basename(path)}`, Buffer.byteLength(text)]);
  return `${JSON.stringify({ id: createHash('sha256').update(body).digest('hex'), lengths })}\n${body}`;
}
const files = [
  ...library.outputFiles.map(withoutBuiltInImports),
  ...daemons.outputFiles,
  ...entry.outputFiles,
  {
    path: 'dist/main.pack',
    text: packed([...(await Promise.all(main.outputFiles.map(asCommonJs))), ...libraries.outputFiles]),
  },
  { path: 'dist/package.json', text: '{ "type": "commonjs" }\n' },
  { path: 'dist/types/package.json', text: '{ "type": "module" }\n' },
  // Where the system has no terminfo, blessed looks for this one beside its own folder.
  { path: 'dist/usr/xterm', text: readFileSync('node_modules/blessed/usr/xterm') },
];
rmSync('dist', { recursive: true, force: true });
for (const { path, text } of files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: basename(path) === 'cockpit.js' ? 0o755 : 0o644 });
}
