import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Fields } from '../../transcript/records/fields.ts';
import { fieldsOf, textsIn } from '../../transcript/records/fields.ts';
import type { StandInKind } from './stand-ins.ts';
import { STAND_IN } from './stand-ins.ts';
import { WholeDeltas } from './whole-deltas.ts';

export interface Sensitive {
  readonly value: string;
  readonly standIn: StandInKind;
  /** For a person, as in "a secret (github)". It holds nothing of the value. */
  readonly kind: string;
  readonly isSecret: boolean;
  /** Where it first is. */
  readonly line: number;
}

/** A comment in a file that the agent read must not turn the rules off. */
const LIBRARY_RULES = rules
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => ({
    id: rule.meta.id,
    rule,
    ...(rule.meta.id.endsWith('-aws') && { options: { enableIDScanRule: true } }),
  }));

/** The first group is the value. The library knows keys by their maker's prefix; these know them by their setting. */
const OWN_RULES: readonly (readonly [kind: string, StandInKind, RegExp])[] = [
  [
    'a secret (a setting)',
    'secret',
    /(?:SECRET|TOKEN|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)(?:_[A-Z_]{1,30})?["']?(?:=|: ?| = )["']?(?=[^\s"']{0,200}\d)([\w+/=~!@#%^.-]{8,})(?![\w(])/g,
  ],
  [
    'a secret (a setting)',
    'secret',
    /(?:[Ss]ecret|[Pp]assword|[Aa]pi_?[Kk]ey|[Tt]oken)["']?(?:=|: ?| = )["'](?=[^\s"']{0,200}\d)([^\s"'$<{\\]{8,})["']/g,
  ],
  ['a secret (a header)', 'secret', /\b(?:Bearer|Authorization: Basic) (?=[\w.+/=~-]{0,200}\d)([\w.+/=~-]{16,})/g],
  ['a secret (a JSON web token)', 'secret', /(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})/g],
  [
    'a home folder',
    'user',
    /(?<![\w.-])(?:\/home\/|\/Users\/|[A-Z]:\\{1,2}Users\\{1,2})(?!(?:user\d*|Shared|linuxbrew)(?![\w.-]))([\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63})(?<!\.)/gu,
  ],
  [
    'an email address',
    'email',
    /(?<![\w.+%-])(?!git@|noreply@)([\w.+%-]{1,64}@(?!example\.(?:com|org|net)\b)(?:[A-Za-z\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|webp|js|json|ts|md)\b)[A-Za-z]{2,24})\b/g,
  ],
  [
    'an IP address',
    'address',
    /(?<![\w.-])(?!0\.|127\.|255\.|198\.18\.)((?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d))(?![\w-]|\.\d)/g,
  ],
];

/** The library is slow to start on a text, so it gets many at once. */
const BATCH_LENGTH = 1_000_000;
/** Of a key on several lines, each line is a value, so that it is also found with line numbers, or in a diff. */
const MIN_LINE_LENGTH = 8;
const ARMOUR = /^-----(BEGIN|END) /;

/** Whether a string is bulk that holds no text: an image, or the signature of a thought. */
export function isOpaque(text: string, key: string): boolean {
  return (key === 'data' || key === 'base64' || key === 'signature') && /^[A-Za-z\d+/=]{200}/.test(text);
}

/** Finds the secrets and the personal details in a log's records. */
export class Scanner {
  private readonly found = new Map<string, Sensitive>();
  private readonly deltas = new WholeDeltas((joined) => {
    for (const { record, line } of joined) this.add(record, line);
  });
  private batch: { readonly text: string; readonly line: number }[] = [];
  /** A log says most things twice, or more. */
  private inBatch = new Set<string>();
  private length = 0;

  constructor(private readonly patterns: readonly RegExp[] = []) {}

  read(record: Fields, line: number): void {
    this.deltas.read(record, line);
  }

  /** Call it between chunks, so that a log of any size is scanned in bounded memory. */
  async keepUp(): Promise<void> {
    if (this.length >= BATCH_LENGTH) await this.scan();
  }

  /** In the order in which they first appear. */
  async end(): Promise<Sensitive[]> {
    this.deltas.end();
    await this.scan();
    return [...this.found.values()].sort((a, b) => a.line - b.line);
  }

  private add(value: unknown, line: number, key = ''): void {
    if (typeof value === 'string') {
      if (isOpaque(value, key)) return;
      // A setting is known by its name, which in a call's input is a key.
      const text = /secret|password|token|key/i.test(key) ? `${key}="${value}"` : value;
      if (this.inBatch.has(text)) return;
      this.inBatch.add(text);
      this.batch.push({ text, line });
      this.length += text.length + 1;
    } else if (Array.isArray(value)) for (const each of value) this.add(each, line, key);
    else {
      for (const [name, each] of Object.entries(fieldsOf(value))) {
        if (!/^\w*$/.test(name)) this.add(name, line);
        this.add(each, line, name);
      }
    }
  }

  private async scan(): Promise<void> {
    const { batch } = this;
    [this.batch, this.inBatch, this.length] = [[], new Set(), 0];
    const content = batch.map(({ text }) => text).join('\n');
    const hits: (readonly [at: number, value: string, kind: string, StandInKind])[] = [];

    const source = { content: withoutLineNumbers(content), filePath: 'log.txt', contentType: 'text' } as const;
    const { messages } = await lintSource({
      source,
      options: { config: { rules: LIBRARY_RULES }, noPhysicFilePath: true },
    });
    for (const { range, ruleId, data } of messages) {
      const kind = `a secret (${ruleId.replace(/^.*rule-/, '')})`;
      const whole = source.content.slice(range[0], range[1]);
      // The range of some rules starts at the setting's name, and is as long as its value.
      const named = textsIn(data).find(
        (each) => each.length === whole.length && source.content.includes(each, range[0]),
      );
      const lines = (named ?? whole).split(/\n|\\n/).map((line) => line.trim());
      for (const value of lines)
        if (!ARMOUR.test(value) && value.length >= MIN_LINE_LENGTH) hits.push([range[0], value, kind, 'secret']);
    }
    for (const [kind, standIn, pattern] of OWN_RULES) {
      for (const { index, 1: value = '' } of content.matchAll(pattern)) hits.push([index, value, kind, standIn]);
    }
    for (const pattern of this.patterns) {
      for (const { index, 0: whole, 1: value = whole } of content.matchAll(
        new RegExp(pattern, `${pattern.flags.replace(/[gym]/g, '')}gm`),
      )) {
        for (const line of value.split('\n')) hits.push([index, line, 'a secret (your pattern)', 'secret']);
      }
    }

    let [at, end] = [-1, 0];
    for (const [index, value, kind, standIn] of hits.sort((a, b) => a[0] - b[0])) {
      while (end <= index) end += (batch[++at]?.text.length ?? Infinity) + 1;
      const key = `${standIn} ${value}`;
      if (value.replace(STAND_IN, '') !== value || value.trim() === '' || this.found.has(key)) continue;
      this.found.set(key, { value, standIn, kind, isSecret: standIn === 'secret', line: batch[at]?.line ?? 1 });
    }
  }
}

/** A file as the Read tool gives it. The text keeps its length, so that places in it stay the same. */
function withoutLineNumbers(text: string): string {
  return text.replace(/^ {0,8}\d{1,8}[\t→]/gm, (prefix) => '\n'.repeat(prefix.length));
}
