import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pinnedClaude } from '../../src/mux/claude/launch/program.ts';
import { text } from '../../src/mux/demo/blocks.ts';
import { startScratch } from '../../src/mux/demo/scratch.ts';
import type { ScriptedApi } from '../../src/mux/demo/scripted-api.ts';
import type { ChatItem } from '../../src/transcript/items.ts';
import { Sandbox } from './sandbox.ts';

/** Only a failing test waits this long. */
const PATIENCE_SECONDS = '60';
/** Outlasts any test, so that however slow the machine is, the agent is still working when it is interrupted. */
const ENDLESS_LINES = Array.from({ length: 2000 }, (_, line) => `Line ${line + 1} of an endless answer.`);

/** A sandbox with the pinned Claude Code on its PATH, pointed at the scripted API, with permission prompts on. */
export class ClaudeSandbox extends Sandbox {
  api!: ScriptedApi;

  /** `settings` are the user's own, such as `{ disableAllHooks: true }`. */
  static async start(settings: object = {}, root?: string): Promise<ClaudeSandbox> {
    const box = new ClaudeSandbox(root);
    const claude = pinnedClaude();
    if (!claude) throw new Error('the pinned Claude Code is not installed');
    symlinkSync(claude, join(box.bin, 'claude'));
    const { api, env } = await startScratch({ project: box.project, configDir: join(box.home, '.claude'), settings });
    Object.assign(box.env, env, { TMPDIR: box.root });
    api.scripts.set('endless', () => [[text(ENDLESS_LINES.join('\n'), 200)]]);
    box.api = api;
    return box;
  }

  /** Starts a disposable Claude Code session, and waits until it takes input. */
  async claude(name: string, ...args: string[]): Promise<void> {
    await this.ok('new', name, '--detach', '--disposable', '--', 'claude', ...args);
    await this.reaches(name, 'idle');
  }

  async reaches(name: string, status: string): Promise<void> {
    try {
      await this.ok('wait', name, '--for', status, '--timeout', PATIENCE_SECONDS);
    } catch (error) {
      throw new Error(`${error}\n${(await this.cockpit('capture', name)).stdout}`);
    }
  }

  /** Sends a prompt, and waits for the end of its turn or, with `waiting`, for its dialog. */
  async turn(name: string, prompt: string, status = 'idle'): Promise<void> {
    await this.ok('send', name, prompt);
    await this.reaches(name, status);
  }

  async chat(name: string, ...args: string[]): Promise<ChatItem[]> {
    const lines = (await this.ok('chat', name, '--json', ...args)).split('\n');
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** The chat's prompts and replies. */
  async said(name: string): Promise<string[]> {
    const items = await this.chat(name);
    return items.filter(({ kind }) => kind === 'user' || kind === 'assistant').map(({ text }) => text);
  }

  override async close(): Promise<void> {
    try {
      await super.close();
    } finally {
      await this.api.close();
    }
  }
}

/** One that goes when the test ends. */
export async function claudeSandbox(
  t: { teardown(cleanUp: () => Promise<void>): void },
  settings?: object,
): Promise<ClaudeSandbox> {
  const box = await ClaudeSandbox.start(settings);
  t.teardown(() => box.close());
  return box;
}
