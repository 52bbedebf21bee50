import type { ChatChange } from '../../../transcript/items.ts';
import { counted, countLines } from '../../../transcript/render/words.ts';
import type { InputEvent } from '../input/events.ts';
import type { ClipboardWriter } from '../view.ts';
import { type Direction, Entries, type Entry, walk } from './entries.ts';
import { Layouts, type Presenter } from './layouts.ts';
import { Search } from './search.ts';
import { Selection } from './selection.ts';
import { sourceOf } from './source.ts';
import { type Place, Viewport } from './viewport.ts';

/** Rows that stay in sight when a page is turned. */
const PAGE_OVERLAP = 2;

/** A person's place in a list of items, and what each key does to it. */
export class Browser {
  readonly entries = new Entries();
  readonly layouts: Layouts;
  readonly viewport: Viewport;
  readonly selection: Selection;
  search: Search | undefined;

  constructor(
    private readonly clipboard: ClipboardWriter,
    presenter: Presenter,
  ) {
    this.layouts = new Layouts(presenter);
    this.viewport = new Viewport(this.entries, this.layouts);
    this.selection = new Selection(this.layouts, this.viewport);
  }

  apply(change: ChatChange): void {
    if (change.kind === 'reset') {
      this.entries.clear();
      this.selection.clear();
      this.viewport.follow();
      this.search?.forgetPlaces();
      return;
    }
    const entry = this.entries.get(change.id);
    if (entry) this.layouts.forget(entry.item);
    if (change.kind !== 'remove') {
      if (entry) entry.item = change;
      else this.entries.append(change);
    } else if (entry) {
      if (this.selection.entry === entry) this.selection.clear();
      this.search?.forgetPlaces();
      this.viewport.leave(entry);
      this.entries.remove(entry);
    }
  }

  startSearch(): void {
    const origin = this.viewport.isFollowing ? undefined : this.viewport.places().at(-1)?.entry;
    this.search = new Search(this.entries, this.layouts, origin);
  }

  /** Drops the search and the selection. What a search unfolded stays so, since the person may be reading it. */
  rest(): void {
    this.search = undefined;
    this.selection.clear();
  }

  input(event: InputEvent): void {
    const { search } = this;
    if (event.type === 'key' && this.searchKey(event.name)) return;
    if (search?.isTyping) {
      const before = search.field.text;
      search.field.input(event);
      if (search.field.text === before) return;
      search.restart();
      this.showMatch();
    } else if (event.type === 'key') {
      this.key(event.name);
    }
  }

  /** A click on an item's first row folds it. */
  click(place: Place): void {
    if (place.row < 0 || this.entries.get(place.entry.item.id) !== place.entry) return;
    this.selection.moveTo(place);
    const { stop } = this.selection;
    if (stop && !stop.code && (stop.first === place.row || !this.layouts.isOpen(stop.item))) this.fold();
  }

  key(name: string): void {
    const { viewport, selection, entries } = this;
    const page = Math.max(1, viewport.height - PAGE_OVERLAP);
    const actions: [keys: string, act: () => void][] = [
      ['Up k C-p', () => selection.step('previous')],
      ['Down j C-n', () => selection.step('next')],
      ['PageUp b', () => viewport.scroll(-page)],
      ['PageDown f', () => viewport.scroll(page)],
      ['u C-u', () => viewport.scroll(-(page >> 1))],
      ['d C-d', () => viewport.scroll(page >> 1)],
      ['Home g C-Home', () => this.jumpTo(entries.first)],
      ['End G C-End', () => viewport.follow()],
      ['[ C-Up M-Up', () => this.jumpToPrompt('previous')],
      ['] C-Down M-Down', () => this.jumpToPrompt('next')],
      ['Enter Space', () => this.fold()],
      ['Right l', () => this.fold(true)],
      ['Left h', () => this.fold(false)],
      ['o', () => this.layouts.toggleAll()],
      ['y', () => this.copy()],
      ['/ ?', () => this.startSearch()],
    ];
    actions.find(([keys]) => keys.split(' ').includes(name))?.[1]();
  }

  /** Whether the search took the key. */
  searchKey(name: string): boolean {
    const { search } = this;
    if (!search) return false;
    const [older, newer] = search.isTyping ? ['Up', 'Down'] : ['n', 'N'];
    if (name === 'Escape' || name === 'C-c' || (name === 'Enter' && !search.pattern)) this.search = undefined;
    else if (name === 'Enter' && search.isTyping) search.isTyping = false;
    else if (name === older || name === newer) {
      search.step(name === older ? 'previous' : 'next');
      this.showMatch();
    } else return false;
    return true;
  }

  private showMatch(): void {
    const match = this.search?.match;
    if (!match) return;
    const y = this.viewport.find(match);
    if (y < 0 || y === this.viewport.height - 1) this.viewport.put(match, this.viewport.height >> 1);
    this.selection.moveTo(match);
  }

  private jumpTo(entry: Entry | undefined): void {
    if (!entry) return;
    this.viewport.put({ entry, row: 0 }, 0);
    this.selection.moveTo({ entry, row: 0 });
  }

  /** From the selection if it is in sight, or else from the edge of what is. */
  private jumpToPrompt(direction: Direction): void {
    const places = this.viewport.places();
    const selected = places.find((place) => this.selection.covers(place));
    const from = selected ?? (direction === 'previous' ? places.at(-1) : places[0]);
    const skipsOwn = direction === 'next' ? (from?.row ?? 0) >= 0 : selected?.row === 0;
    for (const entry of walk(skipsOwn ? from?.entry[direction] : from?.entry, direction)) {
      if (entry.item.kind !== 'user') continue;
      this.jumpTo(entry);
      return;
    }
    if (direction === 'next') this.viewport.follow();
  }

  private fold(open?: boolean): void {
    const { selection, viewport, layouts } = this;
    if (selection.bringIntoSight('previous')) return;
    selection.widen();
    const { entry, stop } = selection;
    if (!entry || !stop || !layouts.presenter.canFold(stop.item) || layouts.isOpen(stop.item) === open) return;
    const head = { entry, row: stop.first };
    const y = Math.max(0, viewport.find(head));
    layouts.toggle(entry, stop.item);
    // Its first row stays where it is, unless it must move up for the rest to show.
    const height = (selection.stop?.last ?? stop.first) - stop.first + 1;
    viewport.put(head, Math.min(y, viewport.height - height - (entry.next ? 1 : 0)));
  }

  private copy(): void {
    this.selection.bringIntoSight('previous');
    const { stop } = this.selection;
    if (!stop) return;
    const [text, what] = sourceOf(stop);
    this.clipboard.copy(text, `the ${what} (${counted(countLines(text), 'line')})`);
  }
}
