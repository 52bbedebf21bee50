/** Input that cannot be read at all. Its message is one line, and names the path. */
export class LogError extends Error {
  constructor(
    readonly code: 'unreadable' | 'not-a-log' | 'no-logs',
    path: string,
    /** The message without the path. */
    readonly reason: string,
  ) {
    super(`${nameOf(path)}: ${reason}`);
  }
}

export const STDIN = '-';

export const NOT_A_LOG = 'it is neither a Claude Code transcript nor a stream-json log';

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder, where a file is needed',
};

export function nameOf(path: string): string {
  return path === STDIN ? 'standard input' : path;
}

export function unreadable(path: string, error: unknown): LogError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new LogError('unreadable', path, REASONS[code] ?? message);
}
