import { type Appearance, themeFor } from '../../../../transcript/render/theme.ts';
import { widthOf } from '../../../../transcript/text/width.ts';
import { wrapText } from '../../../../transcript/text/wrap.ts';
import type { Size } from '../../../screen/screen.ts';
import { firstVisible, menuRow } from '../../../ui/list/menu.ts';
import type { Picture } from '../../../ui/view.ts';
import type { Entry } from './entries.ts';
import type { Listing } from './listing.ts';
import { entryRows, rowsPerEntry } from './rows.ts';

/** One long name must not push every title aside. */
const MAX_ALIGNED_NAME = 20;
/** The bar on the left, and a blank on the right. */
const MARGINS = 2;

/** Draws the entries that are in view, and no others. */
export class ListView {
  private first = 0;
  private pitch = 1;
  private drawn: readonly Entry[] = [];
  /** How many entries fit. */
  page = 1;

  constructor(private readonly listing: Listing) {}

  draw({ cols, rows }: Size, appearance: Appearance): Picture {
    const { listing } = this;
    const { entries, index } = listing;
    const theme = themeFor(appearance);
    const width = cols - MARGINS;
    const height = rowsPerEntry(width);
    const gap = entries.length * (height + 1) - 1 <= rows ? 1 : 0;
    this.pitch = height + gap;
    this.page = Math.max(1, Math.floor((rows + gap) / this.pitch));
    this.first = firstVisible(this.first, index, this.page, entries.length);
    this.drawn = entries.slice(this.first, this.first + this.page + 1);
    if (entries.length === 0) {
      const advice = listing.filter ? 'Nothing matches.' : 'No open sessions. Start one with: cockpit new';
      return { lines: wrapText(advice, width, theme.muted).map((line) => menuRow(line, cols, false, theme)) };
    }
    const nameWidth = Math.min(MAX_ALIGNED_NAME, Math.max(...this.drawn.map(({ name }) => widthOf(name))));
    const options = { width, appearance, now: Date.now(), nameWidth };
    const lines = this.drawn.flatMap((entry, n) => [
      ...entryRows(entry, { ...options, tagged: listing.isTagged(entry) }).map((line) =>
        menuRow(line, cols, this.first + n === index, theme),
      ),
      ...(gap ? [[]] : []),
    ]);
    return { lines };
  }

  /** The entry that was drawn on a row, wherever it has moved to since. */
  idAt(y: number): string | undefined {
    return this.drawn[Math.floor(y / this.pitch)]?.id;
  }
}
