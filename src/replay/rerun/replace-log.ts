import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import type { Fields } from '../../transcript/records/fields.ts';
import { parseJson } from '../../transcript/records/json.ts';
import { isSubagentFile } from '../find-logs.ts';
import { LogError } from '../log-error.ts';
import { mapStrings } from '../stable/volatile.ts';
import type { Recording } from './recording.ts';

interface NewRun {
  readonly configDir: string;
  readonly conversation: string;
  readonly events: readonly Fields[];
}

/** Puts a new run in a log's place, in the same format, and with the folders that the log had. */
export function replaceLog(
  { path, format, hasHookEvents }: Recording,
  { configDir, conversation, events }: NewRun,
  restore: (text: string) => string,
): void {
  const write = (file: string, records: readonly unknown[]): void => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.part`, records.map((record) => `${JSON.stringify(mapStrings(record, restore))}\n`).join(''));
    renameSync(`${file}.part`, file);
  };
  if (format === 'stream-json') {
    const isAskedFor = ({ subtype, hook_event }: Fields): boolean =>
      hasHookEvents || !String(subtype).startsWith('hook_') || hook_event === 'SessionStart';
    return write(
      path,
      events.filter((event) => event.type !== 'command_lifecycle' && isAskedFor(event)),
    );
  }

  const projects = join(configDir, 'projects');
  const recordsOf = (file: string): unknown[] =>
    readFileSync(file, 'utf8')
      .split('\n')
      .flatMap((line) => parseJson(line) ?? []);
  const stem = readdirSync(projects)
    .map((folder) => join(projects, folder, conversation))
    .find((each) => existsSync(`${each}.jsonl`));
  if (!stem) throw new LogError('unreadable', path, 'Claude Code wrote no transcript to replace it with');
  const [from, to] = [join(stem, 'subagents'), join(dirname(path), basename(path, extname(path)), 'subagents')];
  const [old, fresh] = [to, from].map((folder) =>
    existsSync(folder) ? readdirSync(folder).filter((name) => isSubagentFile(join(folder, name))) : [],
  );
  for (const name of fresh ?? []) write(join(to, name), recordsOf(join(from, name)));
  write(path, recordsOf(`${stem}.jsonl`));
  for (const name of old ?? []) if (!fresh?.includes(name)) rmSync(join(to, name));
}
