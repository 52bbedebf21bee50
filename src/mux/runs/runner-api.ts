import type { Job } from './spool.ts';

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
