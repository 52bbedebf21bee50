import type { RunInfo } from '../../../protocol/api/runs.ts';
import type { SessionInfo } from '../../../protocol/api/sessions.ts';
import { matcherFor } from '../../../ui/list/menu.ts';
import { clamp } from '../../../ui/scrolling.ts';
import { type DisplayStatus, displayStatusOf } from '../../../ui/status.ts';
import { type Entry, inOrder, runEntry, searchText, sessionEntry } from './entries.ts';

export interface Sources {
  sessions(): Iterable<SessionInfo>;
  readonly runs: readonly RunInfo[];
  unseen(): ReadonlySet<string>;
}

interface Listed {
  readonly entries: readonly Entry[];
  /** Of all sessions, whatever the filter. */
  readonly counts: ReadonlyMap<DisplayStatus, number>;
}

/** What the dashboard lists, and which of it is chosen. The choice stays on its entry as the order changes. */
export class Listing {
  private listed: Listed | undefined;
  private chosenId: string | undefined;
  private chosenIndex = 0;
  private readonly tagged = new Set<string>();
  /** A session that is closed while the dashboard is open stays listed, so that the close can be undone. */
  private readonly seenOpen = new Set<string>();
  private readonly made = new WeakMap<SessionInfo, Entry>();
  private text = '';
  private withClosed = false;

  constructor(private readonly sources: Sources) {}

  /** Call it when a source has changed. The work waits until something is read. */
  refresh(): void {
    this.listed = undefined;
  }

  get entries(): readonly Entry[] {
    return this.current().entries;
  }

  get counts(): ReadonlyMap<DisplayStatus, number> {
    return this.current().counts;
  }

  get index(): number {
    this.current();
    return this.chosenIndex;
  }

  get chosen(): Entry | undefined {
    return this.entries[this.index];
  }

  choose(index: number): void {
    this.chosenIndex = clamp(index, 0, this.entries.length - 1);
    this.chosenId = this.entries[this.chosenIndex]?.id;
  }

  get filter(): string {
    return this.text;
  }

  /** A filter searches closed sessions too. Clearing it keeps the choice. */
  set filter(text: string) {
    if (text === this.text) return;
    this.text = text;
    this.refresh();
    if (text) this.choose(0);
  }

  toggleClosed(): void {
    this.withClosed = !this.withClosed;
    this.seenOpen.clear();
    this.refresh();
  }

  isTagged(entry: Entry): boolean {
    return this.tagged.has(entry.id);
  }

  toggleTag(): void {
    const { chosen } = this;
    if (chosen && !this.tagged.delete(chosen.id)) this.tagged.add(chosen.id);
  }

  clearTags(): void {
    this.tagged.clear();
  }

  /** What a decision is about: the tagged entries that are listed, or else the chosen one. */
  get targets(): Entry[] {
    const tagged = this.tagged.size > 0 ? this.entries.filter((entry) => this.isTagged(entry)) : [];
    return tagged.length > 0 ? tagged : this.entries.slice(this.index, this.index + 1);
  }

  /** False if it is not listed. */
  chooseId(id: string | undefined): boolean {
    const index = this.entries.findIndex((entry) => entry.id === id);
    if (index >= 0) this.choose(index);
    return index >= 0;
  }

  private current(): Listed {
    if (this.listed) return this.listed;
    const listed = this.list();
    this.listed = listed;
    const index = listed.entries.findIndex(({ id }) => id === this.chosenId);
    this.choose(index < 0 ? this.chosenIndex : index);
    return listed;
  }

  private entryFor(session: SessionInfo, unseen: boolean): Entry {
    const made = this.made.get(session);
    const entry = made?.shown === displayStatusOf(session, unseen) ? made : sessionEntry(session, unseen);
    this.made.set(session, entry);
    return entry;
  }

  private list(): Listed {
    const unseen = this.sources.unseen();
    const counts = new Map<DisplayStatus, number>();
    const all = this.sources.runs.map(runEntry);
    for (const session of this.sources.sessions()) {
      const entry = this.entryFor(session, unseen.has(session.id));
      counts.set(entry.shown, (counts.get(entry.shown) ?? 0) + 1);
      if (session.desired !== 'closed') this.seenOpen.add(session.id);
      if (this.withClosed || this.text || session.undelivered || this.seenOpen.has(session.id)) all.push(entry);
    }
    const matches = matcherFor(this.text);
    return { entries: (this.text ? all.filter((entry) => matches(searchText(entry))) : all).sort(inOrder), counts };
  }
}
