import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn } from '../claude/files/transcripts.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { ServerContext } from '../protocol/service.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { summarise } from './summaries.ts';
import { ChangeTracker } from './tracker.ts';

/** One for each open agent of this host that has run, or that someone has asked about. */
export class Trackers {
  private readonly all = new Map<string, ChangeTracker>();
  private readonly folder: string;
  private readonly stopListening: () => void;

  constructor(
    private readonly context: ServerContext,
    private readonly sessions: Sessions,
  ) {
    this.folder = join(context.paths.state, 'changes');
    this.stopListening = sessions.onChange((session) => this.update(session));
  }

  /** Takes over what an earlier server left, and drops what belongs to a session that has been closed since. */
  async adopt(): Promise<void> {
    for (const id of new Set([...namesIn(this.folder), ...this.context.panes.states.keys()])) {
      const session = this.sessions.get(id) ?? (await this.sessions.resolve(id).catch(() => undefined));
      if (session?.desired === 'closed') await rm(join(this.folder, id), { recursive: true, force: true });
      else if (session?.kind === 'claude' && session.local) this.of(session).update(session);
    }
    this.publish();
  }

  of(session: SessionInfo): ChangeTracker {
    const known = this.all.get(session.id);
    if (known) return known;
    const tracker = new ChangeTracker(this.sessions, session, join(this.folder, session.id));
    if (session.desired === 'closed') return tracker;
    this.all.set(session.id, tracker);
    let published = tracker.history?.state;
    tracker.changes.add(() => {
      if (tracker.history?.state !== published) this.publish();
      published = tracker.history?.state;
    });
    return tracker;
  }

  async close(): Promise<void> {
    this.stopListening();
    // A snapshot that is under way may be slow, and the next server takes another.
    for (const tracker of this.all.values()) void tracker.close();
  }

  private update(session: SessionInfo): void {
    const tracker = this.all.get(session.id);
    if (session.kind !== 'claude' || !session.local || (!tracker && session.pid === null)) return;
    if (session.desired !== 'closed') {
      const isRenamed = tracker && tracker.session.name !== session.name;
      this.of(session).update(session);
      if (isRenamed) this.publish();
    } else if (tracker) {
      this.all.delete(session.id);
      this.sessions.setChanges(session.id, undefined);
      this.publish();
      tracker.drop().catch((error) => this.context.log(`cannot drop the snapshots of ${session.id}`, error));
    }
  }

  private publish(): void {
    const summaries = summarise(this.all.values());
    for (const id of this.all.keys()) this.sessions.setChanges(id, summaries.get(id));
  }
}
