import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Session } from '../../fixtures/record/session.ts';
import { type ClaudeSandbox, claudeSandbox } from '../support/claude.ts';

export function put(folder: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

export const hooks = (event: string, command: string) => ({
  hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] },
});

/** A project to record in, and a copy of it as it was at first, in another place, to rerun in. */
export class Studio {
  readonly start: string;
  log = '';

  constructor(readonly box: ClaudeSandbox) {
    this.start = join(box.root, 'checkout');
    cpSync(box.project, this.start, { recursive: true });
  }

  /** In a terminal, as a person would. */
  async record(play: string | ((session: Session) => Promise<void>), ...args: string[]): Promise<void> {
    const session = new Session(this.box, ['claude', ...args]);
    await (typeof play === 'string' ? session.turn(play) : play(session));
    await session.end();
    this.log = session.transcript;
  }

  async recordStream(prompt: string, ...args: string[]): Promise<void> {
    const command = ['claude', '-p', '--output-format', 'stream-json', '--verbose', ...args];
    this.log = join(this.box.root, 'run.jsonl');
    writeFileSync(this.log, (await this.box.exec(command, { input: prompt })).stdout);
  }

  /** Each problem as `code: message`. */
  async rerun(...args: string[]): Promise<string[]> {
    const { stdout, stderr, code } = await this.box.cockpit(
      'replay',
      'rerun',
      this.log,
      '--cwd',
      this.start,
      '--timeout',
      '90',
      '--format',
      'json',
      ...args,
    );
    if (code > 1 || stderr) throw new Error(`rerun exited ${code}: ${stderr}`);
    const [{ problems, ok }] = JSON.parse(stdout).files;
    if (ok !== (code === 0)) throw new Error(`rerun exited ${code} with ${stdout}`);
    return problems.map(({ code, message }) => `${code}: ${message}`);
  }
}

export async function studio(t, files: Record<string, string | object> = {}): Promise<Studio> {
  const box = await claudeSandbox(t);
  put(box.project, files);
  return new Studio(box);
}
