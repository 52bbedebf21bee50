import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunInfo } from '../../src/mux/protocol/api/runs.ts';
import { Spool } from '../../src/mux/runs/spool.ts';
import { isLive } from '../../src/replay/runs/state.ts';
import { COCKPIT, type Sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';
import { logOf } from './logs.ts';

export const jsonLines = (text: string) => text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));

/** A sandbox, with what tests of runs do in it. */
export class Worker {
  private files = 0;

  constructor(readonly box: Sandbox) {}

  /** Puts a `claude` on the PATH that runs its prompt as a shell script, so that a test says exactly what it prints. */
  withScriptedClaude(): this {
    writeFileSync(join(this.box.bin, 'claude'), '#!/bin/sh\neval "$(cat)"\n', { mode: 0o755 });
    return this;
  }

  file(content: string | Buffer): string {
    const path = join(this.box.project, `file-${++this.files}`);
    writeFileSync(path, content);
    return path;
  }

  /** A line of script that prints these lines. */
  printing(...lines: string[]): string {
    return `cat ${this.file(logOf(lines))}`;
  }

  /** A line of script that waits, and the function that lets it go on. */
  gate(): [script: string, open: () => void] {
    const path = join(this.box.project, `gate-${++this.files}`);
    return [`until [ -e ${path} ]; do sleep 0.05; done`, () => writeFileSync(path, '')];
  }

  /** The pid that a script has written with `echo $$ > NAME`. */
  pidIn(name: string): Promise<number> {
    const path = join(this.box.project, name);
    return until(() => existsSync(path) && Number(readFileSync(path, 'utf8')));
  }

  async detach(...script: string[]): Promise<string> {
    return (await this.box.ok('run', '--detach', script.join('\n'))).trim();
  }

  async import(content: string | Buffer): Promise<string> {
    return (await this.box.ok('runs', 'import', this.file(content))).trim();
  }

  async runs(): Promise<RunInfo[]> {
    return JSON.parse(await this.box.ok('runs', '--json'));
  }

  once(id: string, condition: (run: RunInfo) => boolean): Promise<RunInfo> {
    return until(
      async () => (await this.runs()).find((run) => run.id === id && condition(run)),
      `run ${id}: ${condition}`,
    );
  }

  ended(id: string): Promise<RunInfo> {
    return this.once(id, (run) => !isLive(run));
  }

  async timeline(id: string, ...args: string[]) {
    return jsonLines(await this.box.ok('timeline', id, '--json', ...args));
  }

  /** A command that goes on beside the test. */
  start(...args: string[]) {
    const [program = '', ...own] = COCKPIT;
    const child = spawn(program, [...own, ...args], { cwd: this.box.project, env: this.box.env });
    this.box.onClose(() => child.kill('SIGKILL'));
    const command = { child, stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        command[name] += text;
      });
    }
    return Object.assign(command, { id: () => until(() => /^(\w+)\n/.exec(command.stdout)?.[1]) });
  }

  spool(id: string): Spool {
    return new Spool(this.box.paths, id);
  }

  /** The files in cockpit's folder that hold this text. */
  filesHolding(text: string): string[] {
    const { state } = this.box.paths;
    return readdirSync(state, { recursive: true, encoding: 'utf8' }).filter((name) => {
      const path = join(state, name);
      return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text);
    });
  }
}
