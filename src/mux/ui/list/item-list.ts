import type { ChatChange, ChatItem } from '../../../transcript/items.ts';
import { type Theme, themeFor } from '../../../transcript/render/theme.ts';
import type { Line } from '../../../transcript/text/line.ts';
import { lineText, lineWidth, span, splitLine, spread } from '../../../transcript/text/spans.ts';
import type { Size } from '../../screen/screen.ts';
import { button, type Hint, hintBar, isClick, pressAt } from '../hints.ts';
import type { InputEvent } from '../input/events.ts';
import { wheelRows } from '../scrolling.ts';
import type { ClipboardWriter, Picture, Themed, View, ViewHandle } from '../view.ts';
import { browsingHints, searchBar } from './bar.ts';
import { Browser } from './browser.ts';
import { Colouring } from './colouring.ts';
import { walk } from './entries.ts';
import { CHAT, type Presenter } from './layouts.ts';
import { withMatchesMarked } from './matching.ts';
import { selectionMargin } from './menu.ts';
import type { Place } from './viewport.ts';

/** A column at each side. The left one holds the mark of the selection. */
const MARGINS = 2;

/** An ellipsis shows only where the ending covers words, not the filling of a coloured row. */
function withEnding(line: Line, ending: Line, width: number): Line {
  const [clear, covered] = splitLine(line, width - lineWidth(ending));
  return spread(lineText(covered).trim() ? line : clear, ending, width);
}

/** Items that scroll, fold, and can be searched and copied. Only what is in sight is ever rendered. */
export class ItemList implements View {
  /** Paths inside this folder are shown relative to it. */
  cwd: string | undefined;
  private readonly browser: Browser;
  private readonly colouring: Colouring;
  private lines: readonly Line[] = [];
  private places: readonly Place[] = [];
  private sizeWhenFollowing = 0;

  constructor(
    private readonly host: Themed & ClipboardWriter,
    private readonly handle: Pick<ViewHandle, 'redraw'>,
    presenter: Presenter = CHAT,
  ) {
    this.browser = new Browser(host, presenter);
    this.colouring = new Colouring(host, () => handle.redraw());
  }

  get size(): number {
    return this.browser.entries.size;
  }

  get oldest(): ChatItem | undefined {
    return this.browser.entries.first?.item;
  }

  /** While it is, Esc ends the search. */
  get isSearching(): boolean {
    return this.browser.search !== undefined;
  }

  /** While it is, every key is the list's. */
  get isTyping(): boolean {
    return this.browser.search?.isTyping ?? false;
  }

  apply(changes: readonly ChatChange[]): void {
    for (const change of changes) this.browser.apply(change);
    if (changes.length > 0) this.handle.redraw();
  }

  putInFront(items: readonly ChatItem[]): void {
    for (const item of items.toReversed()) this.browser.entries.prepend(item);
    this.sizeWhenFollowing += items.length;
    if (items.length > 0) this.handle.redraw();
  }

  *newestFirst(): Generator<ChatItem> {
    for (const entry of walk(this.browser.entries.last, 'previous')) yield entry.item;
  }

  startSearch(): void {
    this.browser.startSearch();
    this.handle.redraw();
  }

  /** Selects something in sight, if nothing is. */
  select(): void {
    this.browser.selection.bringIntoSight('previous');
  }

  /** Drops the selection and the search. */
  rest(): void {
    this.browser.rest();
  }

  followEnd(): void {
    this.browser.viewport.follow();
  }

  /** The items, and the bar in the last row. */
  draw({ cols, rows }: Size, focused: boolean): Picture {
    const items = this.drawItems({ cols, rows: Math.max(0, rows - 1) }, focused);
    const bar = this.drawBar(cols);
    this.lines = focused || this.isSearching ? [...items, ...bar.lines] : items;
    return { lines: this.lines, cursor: focused && bar.cursor ? { ...bar.cursor, y: items.length } : null };
  }

  /** Exactly `rows` lines. */
  drawItems({ cols, rows }: Size, focused: boolean): readonly Line[] {
    const { layouts, viewport } = this.browser;
    const theme = themeFor(this.host.appearance);
    layouts.prepare(Math.max(1, cols - MARGINS), this.colouring.options(this.cwd));
    viewport.height = Math.max(1, rows);
    this.places = viewport.places().slice(0, rows);
    const lines = Array.from({ length: rows }, (_, y) => this.lineAt(this.places[y], focused, theme));
    if (viewport.isFollowing) this.sizeWhenFollowing = this.size;
    else if (rows > 1) lines[rows - 1] = withEnding(lines[rows - 1] ?? [], this.wayToEnd(theme), cols);
    this.lines = lines;
    return lines;
  }

  /** One line: the search, or what the keys do. `arrange` may add to the hints, or change them. */
  drawBar(width: number, arrange = (hints: Hint[]): Hint[] => hints): Picture {
    const { browser } = this;
    const theme = themeFor(this.host.appearance);
    if (browser.search) return searchBar(browser, browser.search, width, theme);
    return { lines: [hintBar(arrange(browsingHints(browser)), width, theme)] };
  }

  input(event: InputEvent): void {
    if (event.type !== 'mouse') this.browser.input(event);
    else if (!isClick(event)) this.browser.viewport.scroll(wheelRows(event));
    else if (!pressAt(this.lines, event)) {
      const place = this.places[event.y];
      if (place) this.browser.click(place);
    }
  }

  dispose(): void {
    this.browser.apply({ kind: 'reset', cursor: '' });
  }

  private lineAt(place: Place | undefined, focused: boolean, theme: Theme): Line {
    const { layouts, selection, search } = this.browser;
    const line = place && layouts.of(place.entry).rows[place.row]?.line;
    if (!place || !line) return [];
    const margin = selectionMargin(focused && selection.covers(place), theme);
    if (!search?.pattern) return [margin, ...line];
    const isCurrent = search.match?.entry === place.entry && search.match.row === place.row;
    const mark = isCurrent ? { inverse: true, bold: true } : { underline: true, bold: true };
    return [margin, ...withMatchesMarked(line, search.pattern, { ...theme.warning, ...mark })];
  }

  private wayToEnd(theme: Theme): Line {
    const unseen = this.size - this.sizeWhenFollowing;
    const label = span(unseen > 0 ? ` ↓ ${unseen} new ` : ' ↓ end ', { ...theme.accent, inverse: true });
    return button([span(' '), label, span(' ')], () => this.followEnd());
  }
}
