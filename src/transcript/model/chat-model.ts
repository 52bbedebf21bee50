import type { ChatChange, ChatItem } from '../items.ts';
import { type Fields, stringOf, versionOf } from '../records/fields.ts';
import { formatOf, type LogFormat } from '../records/format.ts';
import { RecordReader } from '../records/reader.ts';
import { printableLine } from '../text/printable.ts';
import type { Delegation, PendingCall } from './calls.ts';
import { Conversation } from './conversation.ts';
import type { Revision } from './cursor.ts';
import { type Ending, type Outcome, StreamReader } from './stream-reader.ts';
import { TranscriptReader } from './transcript-reader.ts';
import { tokensOf, type Usage, UsageLedger } from './usage.ts';

export interface ChatSummary {
  /** Null until a record gives it away. */
  readonly format: LogFormat | null;
  readonly records: number;
  readonly sessionId: string | null;
  readonly cwd: string | null;
  readonly version: string | null;
  readonly model: string | null;
  readonly branch: string | null;
  /** The name that the person gave, or else Claude Code's, or else the first prompt. One line. */
  readonly title: string | null;
  /** The start of the last prompt, reply or error. One line. */
  readonly lastMessage: string | null;
  readonly usage: Usage;
  /** The sum of `usage`. */
  readonly tokens: number;
  /** Prompts that are queued and not yet in the chat. */
  readonly queued: readonly string[];
  /** Calls of the present turn that have no result yet, oldest first. */
  readonly pendingCalls: readonly PendingCall[];
  /** Only a stream has results. */
  readonly outcome: Outcome;
}

export interface ChatModelOptions {
  /**
   * With false, a stream of any length is read in bounded memory: the model forgets what `takeRevisions` has given out,
   * and `items`, `cursor` and `changesAfter` are of no use.
   */
  readonly history?: boolean;
  /** Makes this the chat of a subagent, whose usage counts towards its parent's. */
  readonly parent?: ChatModel;
}

/** Without history, how many calls and messages back a result or a repeat is still recognised. */
const RECENT = 1000;
/** More than a dashboard's row can show. */
const MAX_SUMMARY_LENGTH = 200;

/** Turns a transcript or a stream-json log into chat items, a record at a time. It does no I/O. */
export class ChatModel {
  private readonly conversation: Conversation;
  private readonly transcript: TranscriptReader;
  private readonly stream: StreamReader;
  private readonly reader = new RecordReader({ record: (record) => this.push(record) });
  private readonly facts: { sessionId?: string; cwd?: string; version?: string; branch?: string } = {};
  private format: LogFormat | undefined;
  private records = 0;
  private taken = 0;

  constructor({ history = true, parent }: ChatModelOptions = {}) {
    const limit = history ? Infinity : RECENT;
    this.conversation = new Conversation(parent?.conversation.ledger ?? new UsageLedger(limit), limit);
    this.transcript = new TranscriptReader(this.conversation, parent !== undefined);
    this.stream = new StreamReader(this.conversation);
  }

  /** Takes the log's bytes, in any chunks. */
  write(bytes: Uint8Array): void {
    this.reader.write(bytes);
  }

  /** Takes one line of the log, whatever it holds. */
  writeLine(text: string): void {
    this.reader.writeLine(text, 0);
  }

  /** Takes one parsed record. */
  push(record: Fields): void {
    const format = formatOf(record) ?? this.format;
    this.format ??= format;
    this.records += 1;
    // Streams are numbered, since their uuids are optional and a resumed run may repeat them.
    this.conversation.beginRecord(`#${this.records}`);
    if (format === 'stream-json' || record.type === 'result') this.stream.read(record);
    else this.transcript.read(record);
    const { facts } = this;
    facts.sessionId = stringOf(record.sessionId) ?? stringOf(record.session_id) ?? facts.sessionId;
    facts.cwd = stringOf(record.cwd) ?? facts.cwd;
    facts.version = versionOf(record) ?? facts.version;
    facts.branch = stringOf(record.gitBranch) ?? facts.branch;
  }

  /** The bytes so far are all there is for now: a last record is taken even if its line feed has not come. */
  settle(): void {
    this.reader.settle();
  }

  /** The log is over. A stream that lacks its result gets a failed `done`, as does any log given an `ending`. */
  end(ending?: Ending): void {
    this.reader.end();
    this.conversation.beginRecord('#end');
    if (ending || this.format === 'stream-json') this.stream.end(ending ?? {});
  }

  items(): ChatItem[] {
    return this.conversation.timeline.items();
  }

  /** Stands for everything so far. */
  get cursor(): string {
    return this.conversation.timeline.cursor;
  }

  /** The number of the last change. */
  get revision(): number {
    return this.conversation.timeline.revision;
  }

  /** Every change that a reader at the cursor lacks, once; a reset and every item if the cursor is not of this log. */
  changesAfter(cursor: string | undefined): ChatChange[] {
    return cursor === undefined ? this.items() : this.conversation.timeline.changesAfter(cursor);
  }

  /** What the records since the last call did, for a store to keep. An item that changed several times comes once. */
  takeRevisions(): Revision[] {
    const revisions = this.conversation.timeline.revisionsAfter(this.taken);
    this.taken = this.revision;
    return revisions;
  }

  /** The calls that started subagents, by id. */
  get delegations(): ReadonlyMap<string, Readonly<Delegation>> {
    return this.conversation.calls.delegations;
  }

  /** Shows a subagent's own file under its call. `progress` grows whenever any such file does. */
  nest(callId: string, subagent: ChatModel, progress: number): void {
    const card = this.conversation.calls.cardOf(callId);
    if (card) this.conversation.timeline.file(card, subagent.items(), progress);
  }

  get summary(): ChatSummary {
    const { conversation, facts } = this;
    const { custom, generated, summary } = this.transcript.titles;
    const { usage, outcome } = this.stream;
    return {
      format: this.format ?? null,
      records: this.records,
      sessionId: facts.sessionId ?? null,
      cwd: facts.cwd ?? null,
      version: brief(facts.version),
      model: brief(conversation.model),
      // Claude Code writes HEAD where there is no branch, and outside a repository.
      branch: facts.branch === 'HEAD' ? null : brief(facts.branch),
      title: brief(custom ?? generated ?? summary ?? conversation.firstPrompt),
      lastMessage: brief(conversation.lastMessage),
      usage,
      tokens: tokensOf(usage),
      queued: this.transcript.queue.waiting,
      pendingCalls: conversation.calls.pending,
      outcome,
    };
  }
}

function brief(text: string | undefined): string | null {
  if (text === undefined) return null;
  return printableLine(text.slice(0, MAX_SUMMARY_LENGTH).replace(/[\ud800-\udbff]$/, '')).trim();
}
