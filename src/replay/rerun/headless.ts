import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Fields } from '../../transcript/records/fields.ts';
import { fieldsOf } from '../../transcript/records/fields.ts';
import { parseJson } from '../../transcript/records/json.ts';

/** Prompts go in, and events and questions come out, as JSON lines. */
const FLAGS = [
  '-p',
  '--input-format',
  'stream-json',
  '--output-format',
  'stream-json',
  '--verbose',
  '--permission-prompt-tool',
  'stdio',
  '--include-hook-events',
];
const KEPT_STDERR = 2000;
/** Time to end the commands that it has started. */
const GRACE_MS = 3000;

export interface HeadlessListener {
  event(event: Fields): void;
  /** Claude Code asks: for a permission, or for a hook of the caller's. */
  request(request: Fields): object;
}

/** A Claude Code with no terminal, driven as its SDK drives it. */
export class Headless {
  /** Resolves to its last words. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly pending = new Map<unknown, (response: Fields) => void>();

  constructor(
    program: string,
    args: readonly string[],
    options: { cwd: string; env: Record<string, string> },
    listener: HeadlessListener,
  ) {
    this.child = spawn(program, [...FLAGS, ...args], { ...options, detached: true });
    let stderr = '';
    this.child.stdin.on('error', () => {});
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const event = fieldsOf(parseJson(line));
      if (event.type === 'control_response')
        this.pending.get(fieldsOf(event.response).request_id)?.(fieldsOf(event.response));
      else if (event.type !== 'control_request') listener.event(event);
      else
        this.send({
          type: 'control_response',
          response: {
            subtype: 'success',
            request_id: event.request_id,
            response: listener.request(fieldsOf(event.request)),
          },
        });
    });
    this.ended = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(error.message));
      this.child.on('close', (code, signal) => resolve(stderr.trim() || `it exited with ${signal ?? code}`));
    });
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  say(content: unknown, uuid: string): void {
    this.send({ type: 'user', uuid, message: { role: 'user', content } });
  }

  control(request: object): Promise<Fields> {
    const id = randomUUID();
    this.send({ type: 'control_request', request_id: id, request });
    return new Promise((resolve) => this.pending.set(id, resolve));
  }

  /** It writes out its transcript as it goes. */
  async stop(): Promise<void> {
    const { child } = this;
    const killAll = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // Nothing of it was left.
      }
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const timer = setTimeout(killAll, GRACE_MS);
    child.once('exit', killAll).kill('SIGTERM');
    await this.ended;
    clearTimeout(timer);
  }
}
