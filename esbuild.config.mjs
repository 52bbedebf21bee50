import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

// Libraries are bundled because finding and reading their files is most of a command's start-up time.
const { outputFiles } = await build({
  entryPoints: [
    { in: 'bin/cockpit.ts', out: 'cockpit' },
    { in: 'src/replay/index.ts', out: 'index' },
    ...readdirSync('bin/processes').map((file) => ({ in: `bin/processes/${file}`, out: file.replace(/\.ts$/, '') })),
  ],
  outdir: 'dist',
  // Flat, so that any chunk finds the other processes beside itself.
  chunkNames: '[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // These load native modules or their own files by path.
  external: ['node-pty', 'level', 'blessed', 'pg'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
  write: false,
});

/** Importing one of Node's own modules runs all its lazy getters, which load many more. Asking for it by name does not. */
function withoutBuiltInImports(code) {
  return code.replace(
    /^import (\{[^}]*\}) from ("node:[\w/]+");$/gm,
    (_, names, module) => `var ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`,
  );
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
for (const { path, text } of outputFiles) {
  writeFileSync(path, withoutBuiltInImports(text), { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
