import { lineText } from '../../../transcript/text/spans.ts';
import { TextField } from '../text-field/text-field.ts';
import { type Direction, type Entries, type Entry, walk } from './entries.ts';
import type { Layouts } from './layouts.ts';
import { itemsMatching, patternFor } from './matching.ts';
import type { Place } from './viewport.ts';

/** A pasted page is no query, and would be too large a pattern. */
const LONGEST_QUERY = 200;

/** A search through the items' source text, which goes round at either end. */
export class Search {
  readonly field = new TextField({ singleLine: true });
  isTyping = true;
  pattern: RegExp | undefined;
  match: Place | undefined;

  /** `origin` is where it starts from, upwards; left out, the end. */
  constructor(
    private readonly entries: Entries,
    private readonly layouts: Layouts,
    private origin: Entry | undefined,
  ) {}

  /** Looks for the query as it now stands. */
  restart(): void {
    const query = this.field.text.slice(0, LONGEST_QUERY);
    this.pattern = query ? patternFor(query) : undefined;
    this.seek(this.origin, 'previous');
  }

  step(direction: Direction): void {
    if (!this.match) {
      this.restart();
      return;
    }
    const { entry, row } = this.match;
    const rows = this.rowsMatching(entry);
    const beside = direction === 'next' ? rows.find((other) => other > row) : rows.findLast((other) => other < row);
    if (beside === undefined) this.seek(entry[direction], direction);
    else this.match = { entry, row: beside };
  }

  /** For when entries are removed: the search then starts again from the end. */
  forgetPlaces(): void {
    this.origin = this.match = undefined;
  }

  private seek(start: Entry | undefined, direction: Direction): void {
    const { pattern, entries, layouts } = this;
    this.match = undefined;
    layouts.reveal([]);
    if (!pattern) return;
    for (const from of [start, direction === 'next' ? entries.first : entries.last]) {
      for (const entry of walk(from, direction)) {
        const matching = itemsMatching(entry.item, pattern);
        if (matching.length === 0) continue;
        layouts.reveal(matching);
        this.match = { entry, row: this.rowsMatching(entry).at(direction === 'next' ? 0 : -1) ?? 0 };
        return;
      }
    }
  }

  /** Where a phrase is broken across rows, those that hold its first word. */
  private rowsMatching(entry: Entry): number[] {
    const texts = this.layouts.of(entry).rows.map((row) => lineText(row.line));
    const rowsWith = (pattern: RegExp | undefined): number[] =>
      texts.flatMap((text, row) => (pattern?.test(text) ? [row] : []));
    const whole = rowsWith(this.pattern);
    const [word = ''] = this.field.text.slice(0, LONGEST_QUERY).trim().split(' ');
    return whole.length > 0 ? whole : rowsWith(patternFor(word)).slice(0, 1);
  }
}
