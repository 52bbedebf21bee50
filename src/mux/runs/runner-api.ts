import type { Run } from '../../replay/runs/run.ts';

/** What a spool says of itself. Nothing in it comes from the environment but the store's address. */
export interface Job extends Pick<Run, 'title' | 'imported' | 'cwd' | 'createdAt'> {
  /** Null for an import, until its lines have told which run it is. */
  readonly id: string | null;
  /** A PostgreSQL URL without its password; null for LevelDB. */
  readonly store: string | null;
}

/** Held in memory alone. */
export interface Submission {
  readonly job: Job & { readonly id: string; readonly cwd: string };
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly prompt: string;
  readonly timeoutMs: number | null;
  /** The store's whole URL, for a server that starts while the run is under way. */
  readonly url: string | null;
}

/** What the server asks of the runner. A runner outlives an upgrade, so this only ever gains methods and fields. */
export interface RunnerMethods {
  /** Makes the run's spool and queues it. Repeating it does nothing more. */
  submit(params: Submission & { readonly concurrency: number }): void;
  limit(params: { readonly concurrency: number }): void;
  /** Resolves once the run has ended: to false if the runner does not have it. */
  cancel(params: { readonly id: string }): Promise<boolean>;
  /** The URLs of the stores that its runs have yet to reach. */
  stores(params: null): string[];
  /** Cancels every run, and then the runner exits. */
  stop(params: null): Promise<void>;
}
