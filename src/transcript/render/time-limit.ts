import { createContext, Script } from 'node:vm';

/** Processor time that is left. */
export interface TimeBudget {
  ms: number;
}

/** Each is several times what the largest ordinary one takes, even with nothing compiled yet. */
const TEXT_LIMIT_MS = 500;
const ITEM_LIMIT_MS = 1000;
/** Setting a timeout starts a thread, which takes longer than any pattern can on a text this short. */
const SHORT_TEXT = 200;
const NEARLY_ALL = 0.75;

let runner: { script: Script; context: { work?: () => unknown } } | undefined;

export function timeBudget(): TimeBudget {
  return { ms: ITEM_LIMIT_MS };
}

/**
 * What the work on a text gives, or undefined if it runs out of time, which uses up the budget. Lexers and grammars are regular expressions, some of
 * which backtrack for minutes, and only a script's timeout can interrupt one. No `finally` of the work runs then.
 */
export function withinTime<T>(text: string, budget: TimeBudget, work: () => T): T | undefined {
  if (text.length <= SHORT_TEXT) return work();
  runner ??= { script: new Script('work()'), context: createContext({}) };
  const { script, context } = runner;
  const limit = Math.min(TEXT_LIMIT_MS, budget.ms);
  // The timeout is by the clock. A busy machine must not change how ordinary text looks, so there it tries again for longer.
  for (let timeout = Math.ceil(limit); budget.ms > 0; timeout *= 2) {
    const start = process.cpuUsage();
    context.work = work;
    try {
      const result: T = script.runInContext(context, { timeout });
      budget.ms -= cpuMsSince(start);
      return result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      if (cpuMsSince(start) > limit * NEARLY_ALL) budget.ms = 0;
    } finally {
      context.work = undefined;
    }
  }
  return undefined;
}

function cpuMsSince(start: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}
