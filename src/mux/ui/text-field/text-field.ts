import type { Line } from '../../../transcript/text/line.ts';
import { printable, printableLine } from '../../../transcript/text/printable.ts';
import { lineWidth } from '../../../transcript/text/spans.ts';
import type { Cursor } from '../../screen/screen.ts';
import type { InputEvent } from '../input/events.ts';
import type { Picture } from '../view.ts';
import { DELETES, type EditState, KILLS, MOVES, spliced } from './editing.ts';
import { offsetAt, placeOf, rowsAround } from './field-rows.ts';

const UNDO_STEPS = 50;
const UNDO_KEYS = ['C-z', 'C-_', 'C-/'];

export interface FieldPicture {
  readonly lines: readonly Line[];
  readonly cursor: Cursor;
  /** Whether there is text beyond the lines. */
  readonly above: boolean;
  readonly below: boolean;
}

/** Text being edited, with the keys of a shell's command line. It only ever holds printable text. */
export class TextField {
  private draft: EditState = { text: '', cursor: 0 };
  private readonly undo: EditState[] = [];
  private isInWord = false;
  private killed = '';
  private width = 80;
  /** The offset of the first row in sight. */
  private top = 0;
  /** Kept while the cursor goes up or down through shorter rows. */
  private column: number | undefined;

  constructor(private readonly options: { singleLine?: boolean } = {}) {}

  get text(): string {
    return this.draft.text;
  }

  get beforeCursor(): string {
    return this.draft.text.slice(0, this.draft.cursor);
  }

  /** Replaces all of it, with the cursor at the end. */
  set(text: string): void {
    const clean = this.cleaned(text);
    if (clean !== this.text) this.change({ text: clean, cursor: clean.length });
  }

  insert(text: string): void {
    const clean = this.cleaned(text);
    // A word is undone as one.
    const isLetter = /^\S$/u.test(clean);
    const next = spliced(this.draft, this.draft.cursor, clean);
    if (isLetter && this.isInWord) this.draft = next;
    else this.change(next);
    this.isInWord = isLetter;
  }

  /** Whether the event was one of editing. */
  input(event: InputEvent): boolean {
    if (event.type === 'mouse') return false;
    const name = event.type === 'key' ? event.name : '';
    const { draft } = this;
    const move = MOVES.get(name);
    const removal = DELETES.get(name) ?? KILLS.get(name);
    if (move) this.moveTo(move(draft));
    else if (removal) {
      const to = removal(draft);
      if (to === draft.cursor) return true;
      if (KILLS.has(name)) this.killed = draft.text.slice(Math.min(to, draft.cursor), Math.max(to, draft.cursor));
      this.change(spliced(draft, to, ''));
    } else if (name === 'C-y') this.insert(this.killed);
    else if (UNDO_KEYS.includes(name)) {
      this.draft = this.undo.pop() ?? draft;
      this.isInWord = false;
    } else if (event.type === 'paste' || typedCharacter(event)) this.insert(event.text);
    else return false;
    return true;
  }

  /** Whether there was a row to move to. */
  moveRows(by: number): boolean {
    const rows = rowsAround(this.draft, this.width);
    const { x, y } = placeOf(rows, this.draft.cursor);
    const column = this.column ?? x;
    const offset = offsetAt(rows, column, y + by);
    if (offset === undefined) return false;
    this.moveTo(offset);
    this.column = column;
    return true;
  }

  /** Counted from the corner of what was last drawn. */
  click(x: number, y: number): void {
    const rows = rowsAround(this.draft, this.width);
    this.moveTo(offsetAt(rows, x, placeOf(rows, this.top).y + y) ?? this.draft.cursor);
  }

  /** As many rows as it needs, up to `most`, with the cursor among them. */
  draw(width: number, most: number): FieldPicture {
    this.width = width;
    const rows = rowsAround(this.draft, width);
    const { x, y } = placeOf(rows, this.draft.cursor);
    const wanted = Math.min(placeOf(rows, this.top).y, rows.length - most, y);
    const first = Math.max(0, wanted, y - most + 1);
    this.top = rows[first]?.start ?? 0;
    return {
      lines: rows.slice(first, first + most).map(({ text }) => [{ text }]),
      cursor: { x, y: y - first, shape: 0 },
      above: this.top > 0,
      below: first + most < rows.length,
    };
  }

  /** One row, after a prompt. */
  drawAfter(prompt: Line, width: number): Picture {
    const indent = lineWidth(prompt);
    const { lines, cursor } = this.draw(Math.max(1, width - indent), 1);
    return { lines: [[...prompt, ...(lines[0] ?? [])]], cursor: { ...cursor, x: cursor.x + indent } };
  }

  private cleaned(text: string): string {
    // Terminals paste a line break as a carriage return.
    return (this.options.singleLine ? printableLine : printable)(text.replace(/\r\n?|[\u2028\u2029]/g, '\n'));
  }

  private moveTo(cursor: number): void {
    this.draft = { text: this.text, cursor };
    this.isInWord = false;
    this.column = undefined;
  }

  private change(next: EditState): void {
    if (this.undo.push(this.draft) > UNDO_STEPS) this.undo.shift();
    this.draft = next;
    this.moveTo(next.cursor);
  }
}

/** The character that a key types; empty for Enter, Tab and any key with Ctrl or Alt. */
export function typedCharacter(event: InputEvent): string {
  return event.type === 'key' && !/^[CM]-.|(Enter|Tab)$/.test(event.name) ? printable(event.text) : '';
}
