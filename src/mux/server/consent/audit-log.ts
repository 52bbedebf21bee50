import { join } from 'node:path';
import type { ToolItem } from '../../../transcript/items.ts';
import type { Log } from '../../base/log.ts';
import { makePrivateFolder, type Paths } from '../../base/paths.ts';
import { VersionedFile } from '../../base/versioned-file.ts';
import { namesIn } from '../../claude/files/transcripts.ts';
import type { AgentRef, Author } from '../../protocol/api/author.ts';

const FORMAT = 1;
const SUFFIX = '.json';
/** Counted apart, so that a runaway script's refusals cannot push the answers out. */
const KEPT = { answers: 1000, events: 100 };

export type Verdict = NonNullable<ToolItem['answered']>['verdict'];

export interface AnswerRecord {
  readonly at: number;
  readonly request: string;
  /** The id of the chat's item, once that is known. */
  readonly call: string | null;
  readonly verdict: Verdict;
  readonly subject: string;
  readonly author: Author;
  readonly inTerminal: boolean;
}

export interface AuditEvent {
  readonly at: number;
  readonly action: string;
  readonly author: Author;
  readonly refused: string | null;
}

export interface Audit {
  readonly startedBy: Author | null;
  /** The agents that have typed into a plain pane's process, which may since be doing their bidding. */
  readonly typedBy: { readonly pid: number; readonly agents: readonly AgentRef[] } | null;
  readonly answers: readonly AnswerRecord[];
  readonly events: readonly AuditEvent[];
}

const EMPTY: Audit = { startedBy: null, typedBy: null, answers: [], events: [] };

/** Who did what to each session, shell and run: a file for each, on this host only. It works without the store. */
export class AuditLog {
  private readonly folder: string;
  private readonly loaded = new Map<string, Audit>();

  constructor(
    paths: Paths,
    private readonly log: Log,
  ) {
    this.folder = join(paths.state, 'audit');
  }

  of(id: string): Audit {
    const audit = this.loaded.get(id) ?? { ...EMPTY, ...this.fileOf(id).read() };
    this.loaded.set(id, audit);
    return audit;
  }

  /** A full disk must not keep anyone from answering, or from stopping the server. */
  update(id: string, change: Partial<Audit>): void {
    const { answers, events, ...rest } = { ...this.of(id), ...change };
    const audit = { ...rest, answers: answers.slice(-KEPT.answers), events: events.slice(-KEPT.events) };
    this.loaded.set(id, audit);
    try {
      makePrivateFolder(this.folder);
      this.fileOf(id).write(audit, { flush: true });
    } catch (error) {
      this.log(`cannot record who acted on ${id}`, error);
    }
  }

  addEvent(id: string, event: Omit<AuditEvent, 'at'>): void {
    this.update(id, { events: [...this.of(id).events, { ...event, at: Date.now() }] });
  }

  prune(isGone: (id: string) => boolean): void {
    try {
      const ids = namesIn(this.folder).map((name) => decodeURIComponent(name.slice(0, -SUFFIX.length)));
      for (const id of ids.filter(isGone)) this.fileOf(id).remove();
    } catch (error) {
      this.log('cannot tidy the audit folder', error);
    }
  }

  private fileOf(id: string): VersionedFile<Audit> {
    return new VersionedFile(join(this.folder, encodeURIComponent(id.toWellFormed()) + SUFFIX), FORMAT);
  }
}
