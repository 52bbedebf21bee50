import { subjectOf } from '../../transcript/records/tools.ts';
import { counted } from '../../transcript/render/words.ts';
import { truncate } from '../../transcript/text/spans.ts';
import { shortened } from '../check/findings.ts';
import { couldBe } from '../redact/stand-ins.ts';
import { changedLines } from '../stable/line-diff.ts';
import type { Stabilise } from '../stable/volatile.ts';
import { mapStrings } from '../stable/volatile.ts';
import type { Outcome } from './outcome.ts';
import type { HookRun, RecordedCall, Reply } from './recording.ts';

/** The first thing in which a rerun parts from its recording. */
export interface Difference {
  readonly code: string;
  readonly line: number;
  readonly message: string;
  /** Accepting the new run would lose replies, or could not mend it. */
  readonly isFinal?: boolean;
}

/** Their results come from the network or from a model, so they are neither run nor compared. */
export const NOT_RUN = new Set(['WebFetch', 'WebSearch']);
/** A subagent's report is a recorded reply, and the tools that need searching for depend on the API. */
const TEXT_VARIES = new Set(['Agent', 'Task', 'ToolSearch', 'TaskOutput']);
const MAX_DIFF_LINES = 30;
const MAX_LINE_WIDTH = 200;

const REFUSERS = { hook: 'blocked by a hook', rule: 'denied by a rule', person: 'refused' } as const;

function past({ status, deniedBy }: Outcome): string {
  return deniedBy ? `was ${REFUSERS[deniedBy]}` : status === 'failed' ? 'failed' : 'ran';
}

function present({ status, deniedBy }: Outcome): string {
  return deniedBy ? `is ${REFUSERS[deniedBy]}` : status === 'failed' ? 'fails' : 'runs';
}

/** Holds what a rerun does to what was recorded, with all that varies left out of both. */
export class Comparer {
  constructor(
    private readonly recorded: Stabilise,
    readonly now: Stabilise,
  ) {}

  nameOf({ name, input }: RecordedCall): string {
    return shortened(
      `${name} ${subjectOf(mapStrings(input, (text) => this.recorded(text))).replace(/^<project>\//, '')}`.trim(),
    );
  }

  /** Empty if they agree. A value that was redacted from the recording may be anything. */
  changes(before: string, after: string, isOutput: boolean): string {
    const [old, fresh] = [
      this.recorded(before, { isOutput }).trim().split('\n'),
      this.now(after, { isOutput }).trim().split('\n'),
    ];
    const shown = fresh.map((line, at) => (old[at] !== undefined && couldBe(old[at], line) ? old[at] : line));
    if (shown.join('\n') === old.join('\n')) return '';
    const lines = changedLines(old, shown);
    const more = lines.length > MAX_DIFF_LINES ? [`  … ${counted(lines.length - MAX_DIFF_LINES, 'more line')}`] : [];
    return `\n${[...lines.slice(0, MAX_DIFF_LINES).map((line) => truncate(line, MAX_LINE_WIDTH)), ...more].join('\n')}`;
  }

  call(call: RecordedCall, now: Outcome): Difference | undefined {
    const { outcome: before, line, name } = call;
    if (!before || before.status === 'stopped' || NOT_RUN.has(name) || (before.deniedBy && now.deniedBy === 'person'))
      return undefined;
    const subject = this.nameOf(call);
    if (before.status !== now.status || (before.deniedBy !== now.deniedBy && before.deniedBy !== 'person')) {
      const code = now.deniedBy ? 'now-denied' : before.deniedBy ? 'now-allowed' : 'changed-result';
      const detail = now.deniedBy
        ? `: ${truncate(this.now(now.text), MAX_LINE_WIDTH)}`
        : before.deniedBy
          ? '.'
          : `:${this.changes(before.text, now.text, true)}`;
      return { code, line, message: `${subject} ${past(before)} in the recording, and now ${present(now)}${detail}` };
    }
    if (TEXT_VARIES.has(name) || before.deniedBy === 'person') return undefined;
    const changes = this.changes(before.text, now.text, name === 'Bash' || before.deniedBy === 'hook');
    return changes ? { code: 'changed-result', line, message: `${subject} has another result:${changes}` } : undefined;
  }

  /** For a call that Claude Code is asking permission for. */
  request(call: RecordedCall): Difference | undefined {
    const { outcome: before, line } = call;
    const subject = this.nameOf(call);
    // The person's own settings and flags are no part of the project.
    const isProjects = before?.ruleSource === undefined || before.ruleSource === 'projectSettings';
    if (before?.deniedBy === 'hook' || (before?.deniedBy === 'rule' && isProjects)) {
      const cause = truncate(this.recorded(before.text), MAX_LINE_WIDTH);
      return {
        code: 'now-allowed',
        line,
        message: `${subject} ${past(before)} in the recording, and no ${before.deniedBy} stops it now. It was not run. The recording says: ${cause}`,
      };
    }
    if (before?.ruleSource !== 'projectSettings' || before.deniedBy) return undefined;
    return {
      code: 'now-asks',
      line,
      message: `${subject} was allowed by a rule of the project's, and now needs permission.`,
    };
  }

  /** Each recorded output needs a run of its own. A record with none may be a second word on the same run. */
  hooks(expected: readonly HookRun[], fired: readonly HookRun[]): Difference | undefined {
    const left = [...fired];
    for (const { name, output, line } of expected) {
      const same = (output === undefined ? fired : left).filter((each) => each.name === name);
      const match = same.find((each) => output === undefined || !this.changes(output, each.output ?? '', true));
      if (match && output !== undefined) left.splice(left.indexOf(match), 1);
      if (match) continue;
      if (!same[0]) return { code: 'hook-missing', line, message: `The ${shortened(name)} hook no longer fires.` };
      return {
        code: 'hook-changed',
        line,
        message: `The ${shortened(name)} hook has another output:${this.changes(output ?? '', same[0].output ?? '', true)}`,
      };
    }
    return undefined;
  }

  /** `said` are the texts that Claude Code has just put before the model. */
  skills({ skills, line }: Reply, said: readonly string[]): Difference | undefined {
    for (const skill of skills) {
      const changes = said.map((text) => this.changes(skill, text, false)).sort((a, b) => a.length - b.length);
      const isThere = changes[0] === '' || this.now(said.join('\n')).includes(this.recorded(skill).trim());
      if (!isThere)
        return {
          code: 'skill-changed',
          line,
          message: `A skill gives the model other instructions:${changes[0] ?? ''}`,
        };
    }
    return undefined;
  }
}
