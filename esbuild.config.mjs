import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

// Libraries are bundled because finding and reading their files is most of a command's start-up time.
const common = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // These load native modules or their own files by path.
  external: ['node-pty', 'level', 'blessed', 'pg'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
  write: false,
};

const programs = await build({
  ...common,
  entryPoints: [
    { in: 'src/replay/index.ts', out: 'index' },
    ...readdirSync('bin/processes').map((file) => ({ in: `bin/processes/${file}`, out: file.replace(/\.ts$/, '') })),
  ],
  splitting: true,
  // Flat, so that any chunk finds the programs beside itself.
  chunkNames: '[name]-[hash]',
});

/** The entry hands other commands, and other hosts, to the main program, so it never loads these. */
const onlyBuiltInCommands = {
  name: 'only-built-in-commands',
  setup(bundler) {
    bundler.onResolve({ filter: /\/commands\/|\/ssh\/connect\.ts$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    );
  },
};
const entry = await build({ ...common, entryPoints: ['bin/cockpit.ts'], plugins: [onlyBuiltInCommands] });

/** Importing one of Node's own modules runs all its lazy getters, which load many more. Asking for it by name does not. */
function withoutBuiltInImports(code) {
  return code.replace(
    /^import (\{[^}]*\}) from ("node:[\w/]+");$/gm,
    (_, names, module) => `var ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`,
  );
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
for (const { path, text } of [...programs.outputFiles, ...entry.outputFiles]) {
  writeFileSync(path, withoutBuiltInImports(text), { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
