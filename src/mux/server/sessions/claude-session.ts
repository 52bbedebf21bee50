import { existsSync } from 'node:fs';
import { Agent, agentFolder } from '../../claude/agent.ts';
import { ConversationTracker, type KnownConversation } from '../../claude/conversation.ts';
import type { Environment } from '../../claude/launch/environment.ts';
import { type Launch, laterLaunch, type Recipe } from '../../claude/launch/launch.ts';
import { readSummary } from '../../claude/summary.ts';
import type { PaneState } from '../../protocol/api/keeper.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { hasCode } from '../../protocol/errors.ts';
import type { Services } from '../area.ts';
import { markAsUsed, TranscriptCopy } from './transcript-copy.ts';

export type Summary = Pick<SessionInfo, 'transcript' | 'title' | 'branch' | 'tokens' | 'lastMessage'>;
export const NO_SUMMARY: Summary = { transcript: null, title: null, branch: null, tokens: 0, lastMessage: null };

/** The half of a session that is Claude Code's: its agent, its conversation and the copy of its transcript. */
export class ClaudeSession {
  readonly folder: string;
  private readonly copy: TranscriptCopy;
  private made: Agent | undefined;
  private kept: Summary | undefined;
  private linked: string | undefined;

  constructor(
    private readonly services: Services,
    private readonly id: string,
    readonly recipe: Recipe,
    private readonly onChange: () => void,
  ) {
    this.folder = agentFolder(services.paths, id);
    this.copy = new TranscriptCopy(services.paths, id);
  }

  /** Made on first use, so that a session nobody looks at costs nothing. */
  get agent(): Agent {
    if (this.made) return this.made;
    const { panes, log } = this.services;
    const { configDir } = this.recipe;
    this.made = new Agent({ terminal: panes.terminal(this.id), configDir, folder: this.folder, log });
    this.made.onChange(() => {
      this.linkTranscript();
      this.onChange();
    });
    return this.made;
  }

  get activity(): Agent['activity'] {
    return this.made?.activity ?? null;
  }

  get conversation(): KnownConversation | null {
    if (this.made) return this.made.conversation;
    const tracker = new ConversationTracker(this.recipe.configDir, this.folder);
    tracker.update(null);
    return tracker.current;
  }

  get summary(): Summary {
    if (this.made) return { ...this.made.summary, transcript: this.conversation?.transcript ?? null };
    this.kept ??= { ...readSummary(this.folder), transcript: this.conversation?.transcript ?? null };
    return this.kept;
  }

  setProcess(pane: PaneState | null): void {
    if (!pane) this.linked = undefined;
    (pane ? this.agent : this.made)?.setProcess(pane);
  }

  putBack(): void {
    const { conversation } = this;
    if (conversation) this.copy.putBack(conversation.transcript);
  }

  /** Whether it had a transcript, which neither Claude Code nor cockpit has any longer. */
  isLost(): boolean {
    this.putBack();
    const { conversation } = this;
    return conversation?.written === true && !existsSync(conversation.transcript);
  }

  resume(env: Environment, afresh: boolean): Launch {
    const launch = laterLaunch(this.recipe, env, afresh ? null : this.conversation, this.folder);
    if (launch.resumes && launch.conversation) markAsUsed(launch.conversation.transcript);
    return launch;
  }

  private linkTranscript(): void {
    const conversation = this.made?.activity && this.made.conversation;
    if (!conversation?.written || conversation.transcript === this.linked) return;
    this.linked = conversation.transcript;
    try {
      if (this.services.config().keepTranscripts) this.copy.link(conversation.transcript);
    } catch (error) {
      if (!hasCode(error, 'EXDEV')) this.services.log(`cannot link the transcript of ${this.id}`, error);
    }
  }

  async keepCopy(): Promise<void> {
    const { conversation } = this;
    if (!this.services.config().keepTranscripts) await this.copy.drop();
    else if (conversation) await this.copy.keep(conversation.transcript);
  }

  /** The copy may be the last, and a close can be undone, so Claude Code gets it back first. */
  async dropCopy(): Promise<void> {
    this.putBack();
    await this.copy.drop();
  }

  async close(): Promise<void> {
    await this.made?.close();
  }
}
