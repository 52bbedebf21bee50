import { readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });

// Libraries are bundled because finding and reading their files is most of a command's start-up time.
await build({
  entryPoints: [
    { in: 'bin/cockpit.ts', out: 'cockpit' },
    { in: 'src/replay/index.ts', out: 'index' },
    ...readdirSync('bin/processes').map((file) => ({ in: `bin/processes/${file}`, out: file.replace(/\.ts$/, '') })),
  ],
  outdir: 'dist',
  // Flat, so that any chunk finds the other processes beside itself.
  chunkNames: 'chunk-[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // These load native modules or their own files by path.
  external: ['node-pty', 'level', 'blessed', 'pg'],
  banner: {
    js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
