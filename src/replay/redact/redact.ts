import { statSync } from 'node:fs';
import { formatOf, isFields, resemblesRecord } from '../../transcript/records/fields.ts';
import { RecordReader } from '../../transcript/records/record-reader.ts';
import { escapeRegExp } from '../../transcript/text/pattern.ts';
import { escapeControls } from '../../transcript/text/printable.ts';
import type { Damage } from '../log-error.ts';
import { notALog, STDIN } from '../log-error.ts';
import type { Source } from '../source.ts';
import { chunksOf, pathOf } from '../source.ts';
import type { Sensitive } from './scanner.ts';
import { isOpaque, Scanner } from './scanner.ts';
import { STAND_INS } from './stand-ins.ts';
import { WholeDeltas } from './whole-deltas.ts';

export interface RedactOptions {
  /** What these match is removed too; of one with a group, the first group. */
  readonly patterns?: readonly RegExp[];
  /** Called for each line that is left out because it is no record, and so could not be searched. */
  readonly onDamage?: (damage: Damage) => void;
}

/** Every value starts with this many characters that can be looked up at once, or is among the few shorter ones. */
const PREFIX = 6;

/** Replaces any number of values in time that depends on the text alone. The longest at each place wins. */
function valueReplacer(standIns: ReadonlyMap<string, string>): (text: string) => string {
  const lengthsByPrefix = new Map<number, Set<number>>();
  const hashOf = (text: string, at: number): number => {
    let hash = 0;
    for (let offset = 0; offset < PREFIX; offset++) hash = (Math.imul(hash, 31) + text.charCodeAt(at + offset)) | 0;
    return hash;
  };
  const short = [...standIns.keys()].filter(({ length }) => length < PREFIX);
  for (const value of standIns.keys()) {
    if (value.length >= PREFIX)
      lengthsByPrefix.set(hashOf(value, 0), (lengthsByPrefix.get(hashOf(value, 0)) ?? new Set()).add(value.length));
  }
  const shortPattern = new RegExp(
    short
      .sort((a, b) => b.length - a.length)
      .map(escapeRegExp)
      .join('|') || '(?!)',
    'g',
  );
  const rest = (text: string): string => text.replace(shortPattern, (found) => standIns.get(found) ?? found);

  return (text) => {
    let [kept, from] = ['', 0];
    for (let at = 0; lengthsByPrefix.size > 0 && at + PREFIX <= text.length; at++) {
      const lengths = lengthsByPrefix.get(hashOf(text, at));
      const length =
        lengths &&
        Math.max(
          0,
          ...[...lengths].filter((each) => at + each <= text.length && standIns.has(text.slice(at, at + each))),
        );
      if (!length) continue;
      kept += rest(text.slice(from, at)) + standIns.get(text.slice(at, at + length));
      from = at + length;
      at = from - 1;
    }
    return kept + rest(text.slice(from));
  };
}

function redactor(found: readonly Sensitive[]): (text: string) => string {
  const counts = { secret: 0, user: 0, email: 0, address: 0 };
  const [values, users] = [new Map<string, string>(), new Map<string, string>()];
  for (const { value, standIn } of found) {
    const name = STAND_INS[standIn](++counts[standIn]);
    // Claude Code names a project's folder after its path, with a dash for each other sign.
    if (standIn === 'user') users.set(value.replace(/[^A-Za-z0-9]/g, '-'), name).set(value, name);
    else values.set(JSON.stringify(value).slice(1, -1), name).set(value, name);
  }
  const withoutValues = valueReplacer(values);
  const names =
    [...users.keys()]
      .sort((a, b) => b.length - a.length)
      .map(escapeRegExp)
      .join('|') || '(?!)';
  // A name alone may be an ordinary word, so it goes only from a path, and from the owners' columns of `ls -l`.
  const inPath = new RegExp(
    String.raw`((?:home|Users)(?:[/-]|\\{1,2})|[-dl][-rwxsStT]{9}\S? +\d+ )(${names})(?![A-Za-z0-9_])( +\2(?= ))?`,
    'g',
  );
  return (text) =>
    withoutValues(text).replace(
      inPath,
      (_all, before, name, group) => `${before}${users.get(name)}${group ? ` ${users.get(name)}` : ''}`,
    );
}

function redacted(value: unknown, redact: (text: string) => string, key = ''): unknown {
  if (typeof value === 'string') return isOpaque(value, key) ? value : redact(value);
  if (Array.isArray(value)) return value.map((each) => redacted(each, redact, key));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [
      /^\w*$/.test(name) ? name : redact(name),
      redacted(each, redact, name),
    ]),
  );
}

/**
 * The lines of a log without its secrets, home folders and addresses. It reads the log twice, so that a value which is
 * recognised anywhere goes everywhere. Rejects with a `LogError` if the log cannot be read.
 */
export async function* redactLog(source: Source, { patterns, onDamage }: RedactOptions = {}): AsyncGenerator<string> {
  const isFile =
    typeof source === 'string' && source !== STDIN && statSync(source, { throwIfNoEntry: false })?.isFile();
  const kept: Uint8Array[] = [];
  const scanner = new Scanner(patterns);
  let [isLog, isEmpty, bytes] = [false, true, 0];
  let firstDamage: Damage | undefined;
  const first = new RecordReader({
    record(record, line) {
      isLog ||= formatOf(record) !== undefined || resemblesRecord(record);
      isEmpty = false;
      scanner.read(record, line);
    },
    damage(code, line) {
      firstDamage ??= { code, line };
      onDamage?.({ code, line });
    },
  });
  for await (const chunk of chunksOf(source)) {
    if (!isFile) kept.push(chunk);
    bytes += chunk.length;
    first.write(chunk);
    await scanner.keepUp();
  }
  first.end();
  if (!isLog && (!isEmpty || firstDamage)) throw notALog(pathOf(source), firstDamage);

  const redact = redactor(await scanner.end());
  const lines: string[] = [];
  const deltas = new WholeDeltas((joined, given) => {
    const clean = joined.map(({ record }) => JSON.stringify(redacted(record, redact)));
    const isUnchanged = joined.length > 1 && clean.every((line, at) => line === JSON.stringify(joined[at]?.record));
    for (const line of isUnchanged ? given.map(({ record }) => JSON.stringify(record)) : clean)
      lines.push(escapeControls(line));
  });
  const second = new RecordReader({ record: (record, line) => deltas.read(record, line) });
  for await (const chunk of isFile ? chunksOf(source) : kept) {
    // What a live log has gained since was not scanned.
    second.write(chunk.subarray(0, Math.max(0, bytes)));
    bytes -= chunk.length;
    yield* lines.splice(0);
  }
  second.end();
  deltas.end();
  yield* lines;
}
