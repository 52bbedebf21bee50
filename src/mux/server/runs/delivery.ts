import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify } from '../../../replay/runs/identify.ts';
import { concluded, newRun, progressed } from '../../../replay/runs/outcome.ts';
import type { Run } from '../../../replay/runs/run.ts';
import { type RunStore, resolveRun } from '../../../replay/runs/store.ts';
import { ChatModel } from '../../../transcript/model/chat-model.ts';
import type { Log } from '../../host/log.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Job } from '../../runner/api.ts';
import type { Spool } from '../../runner/spool.ts';
import { errorTail, readSpool } from './spool-reader.ts';

const RETRY_MS = 500;

export interface DeliveryContext {
  readonly openStore: () => Promise<RunStore>;
  readonly log: Log;
  /** Aborted when the server stops, which leaves the spool to the next one. */
  readonly signal: AbortSignal;
}

/** Carries one spool to its store, however often the store fails, and then removes the spool. */
export class Delivery {
  /** Resolves to the run's id, as soon as that is known. */
  readonly identified: Promise<string>;
  readonly done: Promise<void>;
  /** Why the last attempt failed, until one makes progress. */
  trouble: string | null = null;
  private announce!: (id: string) => void;

  constructor(
    readonly spool: Spool,
    public job: Job,
    private readonly context: DeliveryContext,
  ) {
    this.identified = new Promise((resolve) => {
      this.announce = resolve;
    });
    this.done = this.persist();
  }

  private async persist(): Promise<void> {
    const { log, openStore, signal } = this.context;
    while (!signal.aborted && this.spool.job) {
      try {
        await this.attempt(await openStore());
        return this.spool.remove();
      } catch (error) {
        if (signal.aborted) return;
        if (this.trouble === null) log(`the events of ${this.spool.name} are waiting on disk`, messageOf(error));
        this.trouble = messageOf(error);
        await sleep(RETRY_MS);
      }
    }
  }

  private async attempt(store: RunStore): Promise<void> {
    let { id } = this.job;
    if (id === null) {
      const identity = await identify(store, () => this.lines(), this.runFor, this.context.signal);
      id = identity.id;
      if (identity.isStored) return this.announce(id);
      this.job = { ...this.job, id };
      this.spool.describe(this.job);
    }
    this.announce(id);
    await store.create(this.runFor(id));
    await this.copy(store, await resolveRun(store, id));
  }

  /** Reads from the first line to rebuild the totals, and writes from where the store has got to. */
  private async copy(store: RunStore, stored: Run): Promise<void> {
    const model = new ChatModel({ history: false });
    let run: Run = { ...this.runFor(stored.id), createdAt: stored.createdAt };
    let written = stored;
    let writing: Promise<void> = Promise.resolve();
    for await (const { lines, startedAt, exit } of readSpool(this.spool, this.context.signal)) {
      for (const [index, line] of lines.entries()) model.readLine(line.toString(), run.events + index + 1);
      const { summary } = model;
      run = progressed(run, run.events + lines.length, summary, startedAt);
      if (exit) run = concluded(run, summary, exit, await errorTail(this.spool));
      // The last batch was written while this one was read.
      await writing;
      const hasStarted = written.state === 'queued' && run.state === 'running';
      if (run.events <= written.events && !hasStarted && !exit) continue;
      writing = store.write(run, lines).then(() => {
        this.trouble = null;
      });
      writing.catch(() => {});
      written = run;
    }
    await writing;
  }

  private async *lines(): AsyncGenerator<readonly Buffer[]> {
    for await (const { lines } of readSpool(this.spool, this.context.signal)) yield lines;
  }

  private readonly runFor = (id: string): Run => newRun({ ...this.job, id, host: hostname() });
}
