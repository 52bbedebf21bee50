import { counted } from '../../transcript/render/words.ts';
import { printableLine } from '../../transcript/text/printable.ts';
import type { CheckReport, Drift, FileReport, Problem } from '../check/report.ts';

/** A file's name may hold anything. */
export function shownPath({ path }: FileReport): string {
  return printableLine(path);
}

export function problemLine(file: FileReport, { line, severity, code, message }: Problem): string {
  return `${shownPath(file)}:${line}: ${severity}: ${message} [${code}]`;
}

export function driftPhrase({ code, name, count }: Drift): string {
  return `${code.replace('-', ' ')} ${name} (${counted(count, 'time')})`;
}

export function totalsLine({ files }: CheckReport): string {
  const sum = (key: 'records' | 'errors' | 'warnings'): number => files.reduce((total, file) => total + file[key], 0);
  const checked = `${counted(files.length, 'file')}, ${counted(sum('records'), 'record')}`;
  return `${checked}: ${counted(sum('errors'), 'error')}, ${counted(sum('warnings'), 'warning')}`;
}
