import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Exit } from '../../replay/runs/outcome.ts';
import type { Paths } from '../host/paths.ts';
import { markOf, type ProcessMark } from '../host/process-tree.ts';
import { replaceFile } from '../host/replace-file.ts';
import type { Job } from './api.ts';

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

  constructor(
    paths: Paths,
    readonly name: string,
  ) {
    this.folder = join(spoolsIn(paths), name);
    this.events = join(this.folder, 'events');
    this.errors = join(this.folder, 'errors');
  }

  static all(paths: Paths): Spool[] {
    try {
      return readdirSync(spoolsIn(paths)).map((name) => new Spool(paths, name));
    } catch {
      return [];
    }
  }

  /** Null until the spool is whole, and once it is being removed. */
  get job(): Job | null {
    return readRecord(join(this.folder, 'job.json'));
  }

  get progress(): Progress | null {
    return readRecord(join(this.folder, 'progress.json'));
  }

  create(job: Job): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const file of [this.events, this.errors]) writeFileSync(file, '', { mode: 0o600 });
    this.report({ owner: markOf(process.pid) });
    this.describe(job);
  }

  describe(job: Job): void {
    writeRecord(join(this.folder, 'job.json'), job);
  }

  report(change: Partial<Progress>): void {
    writeRecord(join(this.folder, 'progress.json'), { ...this.progress, ...change });
  }

  remove(): void {
    rmSync(join(this.folder, 'job.json'), { force: true });
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function readRecord<T>(file: string): T | null {
  try {
    const { format, ...record } = JSON.parse(readFileSync(file, 'utf8'));
    return format === FORMAT ? record : null;
  } catch {
    return null;
  }
}

function writeRecord(file: string, record: object): void {
  replaceFile(file, JSON.stringify({ format: FORMAT, ...record }), { flush: true });
}
