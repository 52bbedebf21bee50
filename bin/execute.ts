import { fail, quietOnClosedPipe } from './output.ts';
import type { Run } from './spec.ts';

/** Runs a command as the whole of this process: its result is the exit code, and its failure one line. */
export async function execute(run: Run<void>): Promise<void> {
  quietOnClosedPipe();
  try {
    process.exitCode = (await run()) ?? process.exitCode;
  } catch (error) {
    fail(error);
  }
}
