import { join } from 'node:path';
import { Listeners } from '../host/listeners.ts';
import type { Log } from '../host/log.ts';
import { makePrivateFolder, type Paths } from '../host/paths.ts';
import type { Terminal } from '../screen/terminal.ts';
import { ConversationTracker, type KnownConversation } from './conversation.ts';
import { readStatusFile } from './files.ts';
import type { Launch } from './launch/launch.ts';
import { type Activity, activityOf } from './status.ts';

export interface AgentOptions {
  readonly terminal: Terminal;
  readonly configDir: string;
  /** Where its hooks leave word and its conversation is remembered. Null for a Claude Code that is only observed. */
  readonly folder: string | null;
  readonly log: Log;
}

/** A running `PaneState` is one. */
export interface AgentProcess {
  readonly pid: number;
  readonly startedAt?: number;
  readonly programStatus?: Readonly<Record<string, string>>;
}

export function agentFolder(paths: Paths, session: string): string {
  return join(paths.state, 'agents', session);
}

/** One Claude Code over a terminal. It outlives its processes, so a chat can be read while there is none. */
export class Agent {
  /** Null while there is no process. */
  activity: Activity | null = null;
  private process: AgentProcess | null = null;
  private readonly tracker: ConversationTracker;
  private readonly listeners = new Listeners();
  private readonly stopListening: () => void;
  readonly onChange = this.listeners.add;

  constructor(private readonly options: AgentOptions) {
    if (options.folder !== null) makePrivateFolder(options.folder);
    this.tracker = new ConversationTracker(options.configDir, options.folder);
    this.stopListening = options.terminal.onRing(() => this.refresh());
    this.refresh();
  }

  get conversation(): KnownConversation | null {
    return this.tracker.current;
  }

  /** Call it just before the launch is spawned. */
  expect(launch: Launch): void {
    this.tracker.expect(launch.conversation);
  }

  /** Call it whenever the process or its reports change. */
  setProcess(process: AgentProcess | null): void {
    this.process = process;
    this.refresh();
  }

  async close(): Promise<void> {
    this.stopListening();
  }

  private refresh(): void {
    const file = this.process && readStatusFile(this.options.configDir, this.process.pid);
    this.tracker.update(file);
    this.activity = this.process && activityOf(this.process.programStatus ?? {}, file);
    this.listeners.emit();
  }
}
