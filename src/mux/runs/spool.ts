import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Exit } from '../../replay/runs/outcome.ts';
import type { Paths } from '../base/paths.ts';
import { markOf, type ProcessMark } from '../base/process-tree.ts';
import { VersionedFile } from '../base/versioned-file.ts';
import type { Job } from './runner-api.ts';

const FORMAT = 1;

export interface Progress {
  /** Who will report the exit: the runner, or the command that is importing. */
  readonly owner: ProcessMark;
  readonly claude?: ProcessMark;
  readonly startedAt?: number;
  /** Written after the last event. */
  readonly exit?: Exit;
}

const spoolsIn = (paths: Paths): string => join(paths.state, 'runs', 'spool');

/**
 * A folder where one run's output waits until the store has all of it. Claude Code writes straight to its files, so
 * no process of ours, and no database, has to be alive for an event to be kept.
 */
export class Spool {
  readonly folder: string;
  readonly events: string;
  readonly errors: string;
  private readonly jobFile: VersionedFile<Job>;
  private readonly progressFile: VersionedFile<Partial<Progress>>;

  constructor(
    paths: Paths,
    readonly name: string,
  ) {
    this.folder = join(spoolsIn(paths), name);
    this.events = join(this.folder, 'events');
    this.errors = join(this.folder, 'errors');
    this.jobFile = new VersionedFile(join(this.folder, 'job.json'), FORMAT);
    this.progressFile = new VersionedFile(join(this.folder, 'progress.json'), FORMAT);
  }

  static all(paths: Paths): Spool[] {
    try {
      return readdirSync(spoolsIn(paths)).map((name) => new Spool(paths, name));
    } catch {
      return [];
    }
  }

  /** Null until the spool is whole, once it is being removed, and if any of it is a later cockpit's. */
  get job(): Job | null {
    return this.progressFile.isNewer ? null : (this.jobFile.read() ?? null);
  }

  get progress(): Progress | null {
    return (this.progressFile.read() as Progress | undefined) ?? null;
  }

  create(job: Job): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const file of [this.events, this.errors]) writeFileSync(file, '', { mode: 0o600 });
    this.report({ owner: markOf(process.pid) });
    this.describe(job);
  }

  describe(job: Job): void {
    this.jobFile.write(job, { flush: true });
  }

  report(change: Partial<Progress>): void {
    this.progressFile.write({ ...this.progress, ...change }, { flush: true });
  }

  remove(): void {
    this.jobFile.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
