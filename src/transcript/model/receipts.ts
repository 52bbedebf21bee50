import { type Fields, stringOf, timeOf } from '../records/fields.ts';
import { type Utterance, utterancesOf } from '../records/user-content.ts';

/** What became of something that was submitted to Claude Code. */
export interface Receipt {
  /** `withdrawn` is back in the input box, and `carried` is on its way to a background job with the conversation. */
  readonly fate: 'taken' | 'queued' | 'withdrawn' | 'carried' | 'refused';
  /** For `refused`, Claude Code's notice, which may quote the message. */
  readonly text: string;
  /** A time, unlike a cursor, still means the same after the conversation has moved to another file. */
  readonly at: number;
}

/** More than are ever on their way at once. */
const KEPT = 500;
const REMOVALS = new Map<unknown, Receipt['fate']>([
  ['absorbed_mid_turn', 'taken'],
  ['carried_to_background', 'carried'],
]);
const UNKNOWN_COMMAND = /^Unknown (?:command|skill|slash command): /;

/** The latest receipts in a transcript. */
export class Receipts {
  all: Receipt[] = [];

  read(record: Fields, said: readonly Utterance[]): void {
    if (record.type === 'queue-operation') return this.readQueue(record);
    const notice = record.subtype === 'informational' ? stringOf(record.content) : undefined;
    if (notice && (record.preventContinuation === true || UNKNOWN_COMMAND.test(notice))) {
      this.add('refused', notice, record);
    }
    for (const each of said) {
      if (each.is === 'prompt' || each.is === 'command' || each.is === 'shell-input')
        this.add('taken', each.text, record);
    }
  }

  private readQueue(record: Fields): void {
    const { operation, reason } = record;
    const fate = operation === 'enqueue' ? 'queued' : operation === 'popAll' ? 'withdrawn' : REMOVALS.get(reason);
    const [said] = utterancesOf(record.content, { promptSource: 'queued' });
    if (fate && said && 'text' in said) this.add(fate, said.text, record);
  }

  private add(fate: Receipt['fate'], text: string, record: Fields): void {
    if (this.all.length === KEPT * 2) this.all = this.all.slice(KEPT);
    this.all.push({ fate, text, at: timeOf(record) ?? 0 });
  }
}
