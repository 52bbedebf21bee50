import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../src/mux/base/processes.ts';
import { COCKPIT, type Sandbox } from '../../test/support/sandbox.ts';
import { Probe, SIZE } from './probe.ts';

/** A multiplexer, with its default settings but for first-run tips. */
export interface Contender {
  /** With its version. */
  readonly name: string;
  start(session: string, script: string): Promise<unknown>;
  attach(session: string): Probe;
  end(session: string): Promise<unknown>;
}

export interface Tmux extends Contender {
  run(...args: string[]): Promise<string>;
}

export function cockpit(box: Sandbox): Contender {
  return {
    name: 'cockpit',
    start: (session, script) => box.script(session, script),
    attach: (session) => new Probe([...COCKPIT, 'attach', session], box.project, box.env),
    end: (session) => box.ok('close', session),
  };
}

export async function tmux(box: Sandbox): Promise<Tmux | undefined> {
  const program = findProgram('tmux', process.env);
  if (!program) return undefined;
  const base = [program, '-u', '-S', join(box.root, 'tmux.sock'), '-f', '/dev/null'];
  box.onClose(() => box.exec([...base, 'kill-server']));
  const size = ['-x', String(SIZE.cols), '-y', String(SIZE.rows)];
  return {
    name: (await box.exec([program, '-V'])).stdout.trim(),
    run: async (...args) => (await box.exec([...base, ...args])).stdout.trim(),
    start: (session, script) => box.exec([...base, 'new-session', '-d', '-s', session, ...size, script]),
    attach: (session) => new Probe([...base, 'attach', '-t', session], box.project, box.env),
    end: (session) => box.exec([...base, 'kill-session', '-t', session]),
  };
}

export async function zellij(box: Sandbox): Promise<Contender | undefined> {
  const program = findProgram('zellij', process.env);
  if (!program) return undefined;
  const config = join(box.root, 'zellij.kdl');
  writeFileSync(config, 'show_startup_tips false\nshow_release_notes false\nsession_serialization false\n');
  const env = { ...box.env, TMPDIR: box.root, ZELLIJ_SOCKET_DIR: join(box.root, 'z'), ZELLIJ_CONFIG_FILE: config };
  box.onClose(() => box.exec([program, 'kill-all-sessions', '--yes'], { env }));
  return {
    name: (await box.exec([program, '--version'], { env })).stdout.trim(),
    async start(session, script) {
      const shell = join(box.root, `${session}.sh`);
      writeFileSync(shell, `#!/bin/sh\n${script}\n`, { mode: 0o700 });
      const first = new Probe([program, '--session', session], box.project, { ...env, SHELL: shell });
      await first.shows('READY');
      await first.close();
    },
    attach: (session) => new Probe([program, 'attach', session], box.project, env),
    end: (session) => box.exec([program, 'kill-session', session], { env }),
  };
}
