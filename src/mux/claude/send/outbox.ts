import type { ChatChange } from '../../../transcript/items.ts';
import type { AgentState } from '../../protocol/api/agents.ts';
import type { AgentChat } from '../chat.ts';
import { squash } from '../screen/lines.ts';

interface Entry {
  readonly id: string;
  readonly text: string;
  readonly gist: string;
  readonly at: number;
  /** How far the chat has been searched for it. */
  cursor: string | undefined;
  queued: boolean;
}

/** Enough of a message to know it by, and to show while it is on its way. */
const GIST_LENGTH = 200;
const SHOWN_LENGTH = 2000;

/** Claude Code changes tabs and line ends, and takes the `!` off a shell command. */
export function gistOf(text: string): string {
  return squash(text.trim().replace(/^!/, '').slice(0, SHOWN_LENGTH)).slice(0, GIST_LENGTH);
}

export function isEchoOf(gist: string, change: ChatChange): boolean {
  return (change.kind === 'user' || change.kind === 'shell') && gistOf(change.text) === gist;
}

/** Messages that Claude Code has taken and its transcript does not show yet. */
export class Outbox {
  private entries: Entry[] = [];

  constructor(private readonly chat: AgentChat) {}

  get isEmpty(): boolean {
    return this.entries.length === 0 && !this.chat.facts?.queued.length;
  }

  /** With those that were queued in the terminal, or before the server last started. */
  get shown(): AgentState['outbox'] {
    const others = [...(this.chat.facts?.queued ?? [])];
    const own = this.entries.map((entry) => {
      const at = others.findIndex((text) => gistOf(text) === entry.gist);
      if (at >= 0) others.splice(at, 1);
      return { id: entry.id, text: entry.text, queued: at >= 0 || entry.queued };
    });
    const rest = others.map((text, at) => ({ id: `queued-${at}`, text: text.slice(0, SHOWN_LENGTH), queued: true }));
    return [...rest, ...own];
  }

  /** `cursor` is the chat's from before the message was submitted. */
  add(id: string, text: string, cursor: string | undefined, queued: boolean): void {
    this.entries.push({
      id,
      text: text.slice(0, SHOWN_LENGTH),
      gist: gistOf(text),
      at: performance.now(),
      cursor,
      queued,
    });
  }

  /** Drops those that the chat now shows; each item confirms one. */
  confirm(): void {
    const { follower, facts } = this.chat;
    if (!follower || !facts) return;
    const used = new Set<string>();
    this.entries = this.entries.filter((entry) => {
      const echo = follower
        .changesAfter(entry.cursor)
        .find((change) => isEchoOf(entry.gist, change) && !used.has(change.cursor));
      entry.cursor = follower.cursor;
      if (echo) used.add(echo.cursor);
      return !echo;
    });
  }

  /** A message can end without a record: a hook may block it, or the person take it back from the queue. */
  forgetBefore(time: number): void {
    this.entries = this.entries.filter(({ at }) => at >= time);
  }
}
