import { blocksOf, type Fields, fieldsOf, isFields, stringOf } from '../records/fields.ts';
import { isCall, isResult } from '../records/tools.ts';
import type { Utterance } from '../records/user-content.ts';
import { printable } from '../text/printable.ts';
import { Calls } from './calls.ts';
import { type Card, Timeline } from './timeline.ts';
import { type UsageLedger, usageOf } from './usage.ts';

export type TextKind = 'user' | 'assistant' | 'thinking' | 'marker' | 'error' | 'shell';

/** Commands whose effect is in view already, or is the end of the chat. */
const UNMARKED_COMMANDS: ReadonlySet<string> = new Set(['/clear', '/compact', '/exit', '/quit']);

/** Turns the messages that both formats share into items. `under` is the call of the subagent that is speaking. */
export class Conversation {
  readonly timeline: Timeline;
  readonly calls: Calls;
  firstPrompt: Card | undefined;
  lastMessage: string | undefined;
  model: string | undefined;
  private recordId = '';
  private itemsOfRecord = 0;
  private shell: Card | undefined;
  private command: Card | undefined;

  constructor(
    readonly ledger: UsageLedger,
    keepsHistory: boolean,
  ) {
    this.timeline = new Timeline(keepsHistory);
    this.calls = new Calls(this.timeline);
  }

  /** The items that follow take their ids from this. */
  beginRecord(id: string): void {
    this.recordId = id;
    this.itemsOfRecord = 0;
  }

  nextId(): string {
    this.itemsOfRecord += 1;
    return this.itemsOfRecord === 1 ? this.recordId : `${this.recordId}/${this.itemsOfRecord}`;
  }

  /** With `draft`, the text replaces that card's. */
  say(kind: TextKind, text: string, under?: Card, draft?: Card): Card {
    if (!under && (kind === 'user' || kind === 'assistant' || kind === 'error')) this.lastMessage = text;

    const card = draft ?? this.timeline.add({ id: this.nextId(), kind, text }, under);
    if (draft?.body.kind === kind && draft.body.text === text) this.timeline.mention(draft);
    else if (draft) this.timeline.update(draft, { id: draft.body.id, kind, text });
    if (kind === 'user' && (this.firstPrompt?.slot?.removed ?? true)) this.firstPrompt = card;
    return card;
  }

  /** `callsKeepIds` gives a call's item the call's own id, and drops a call that has been seen. */
  assistant(
    record: Fields,
    under: Card | undefined,
    { callsKeepIds = false, draftOf }: { callsKeepIds?: boolean; draftOf?: (kind: TextKind) => Card | undefined },
  ): void {
    const message = fieldsOf(record.message);
    const failed = record.isApiErrorMessage === true || record.is_api_error_message === true || Boolean(record.error);
    const isSynthetic = message.model === '<synthetic>';
    if (!under && !isSynthetic) this.model = stringOf(message.model) ?? this.model;
    if (isFields(message.usage)) this.ledger.count(stringOf(message.id) ?? this.recordId, usageOf(message.usage));
    for (const block of blocksOf(message.content)) {
      if (isCall(block)) {
        const callId = callsKeepIds ? stringOf(block.id) : undefined;
        if (!callId || !this.calls.isMade(callId)) this.calls.call(block, callId ?? this.nextId(), under);
      } else if (isResult(block)) this.calls.answer(block, record);
      else if (block.type === 'text' || block.type === 'thinking') {
        const text = withoutBlankEdges(stringOf(block[block.type]) ?? '');
        // Claude Code writes this itself, to close a turn that was left open.
        if (text === '' || (isSynthetic && text === 'No response requested.')) continue;
        const kind = block.type === 'thinking' ? 'thinking' : failed ? 'error' : 'assistant';
        this.say(kind, text, under, draftOf?.(kind));
      }
    }
  }

  results(record: Fields): void {
    const { content } = fieldsOf(record.message);
    if (!Array.isArray(content)) return;
    for (const block of blocksOf(content)) if (isResult(block)) this.calls.answer(block, record);
  }

  /** The model is answering the last command, so that was a prompt after all, as `/goal …` is. */
  promoteCommand(): void {
    if (this.command) this.say('user', this.command.body.text, undefined, this.command);
    this.command = undefined;
  }

  utter(said: Utterance, under?: Card): void {
    this.command = undefined;
    if (said.is === 'prompt') this.say('user', said.text, under);
    else if (said.is === 'notice') this.say('marker', said.text, under);
    else if (said.is === 'shell-input') this.shell = this.say('shell', said.text, under);
    else if (said.is === 'shell-output') this.shellOutput(said.text);
    else if (said.is === 'command') {
      if (!UNMARKED_COMMANDS.has(said.text)) this.command = this.say('marker', said.text, under);
    } else if (said.is === 'interrupt') {
      if (!under) this.calls.abandon();
      this.say('marker', 'Interrupted', under);
    } else {
      this.calls.finish(said);
      this.say('marker', said.summary ?? `Background task ${said.status ?? 'ended'}`, under);
    }
  }

  /** A subagent's first prompt is its call's input, so only later ones are shown, and never as the person's. */
  delegated(said: Utterance, under: Card | undefined): void {
    if (said.is !== 'prompt') this.utter(said, under);
    else if (!under || under.inline?.length) this.say('marker', `Task: ${said.text}`, under);
  }

  compaction(metadata: unknown, under?: Card): void {
    const isAutomatic = fieldsOf(metadata).trigger === 'auto';
    this.say('marker', isAutomatic ? 'Conversation compacted automatically' : 'Conversation compacted', under);
  }

  retry(cause: unknown, attempt: unknown, limit: unknown, under?: Card): void {
    const count = typeof attempt === 'number' && typeof limit === 'number' ? ` (${attempt} of ${limit})` : '';
    this.say('marker', `API error${typeof cause === 'string' && cause ? ` ${cause}` : ''}, retrying${count}`, under);
  }

  private shellOutput(text: string): void {
    const { shell } = this;
    this.shell = undefined;
    if (shell?.body.kind === 'shell') this.timeline.update(shell, { ...shell.body, output: printable(text) });
  }
}

/** Keeps the first line's indent, which Markdown reads as code. */
function withoutBlankEdges(text: string): string {
  const start = text.search(/\S/);
  return start < 0 ? '' : text.slice(text.lastIndexOf('\n', start) + 1).trimEnd();
}
