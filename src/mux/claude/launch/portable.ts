import type { Argument } from './arguments.ts';
import { findFlag, parseArguments } from './arguments.ts';
import { isInline, readSettings } from './settings.ts';

/** They say how the agent behaves and what it may do, and name no file, server or secret of this host. */
const PORTABLE = new Set(
  `agent allow-dangerously-skip-permissions allowed-tools allowedTools append-system-prompt ax-screen-reader bare brief
  dangerously-skip-permissions disable-slash-commands disallowed-tools disallowedTools effort fallback-model model name
  permission-mode restricted safe-mode setting-sources strict-mcp-config system-prompt tools verbose`
    .split(/\s+/)
    .map((name) => `--${name}`),
);
const SETTINGS = '--settings';

/** A session's arguments for another host, and the flags that stay behind. Of its settings only the permissions go, and with no `cwd` no file is read for them. */
export function portableArguments(words: readonly string[], cwd: string | null): { args: string[]; dropped: string[] } {
  const parsed = parseArguments(words);
  const given = findFlag(parsed, SETTINGS)?.value;
  const { permissions, ...others } =
    given !== undefined && (cwd !== null || isInline(given)) ? readSettings(given, cwd ?? '/') : {};
  const isKept = ({ flag }: Argument): boolean => PORTABLE.has(flag ?? '');
  const unnamed = ['--system-prompt-snapshot', ...(Object.keys(others).length === 0 ? [SETTINGS] : [])];
  return {
    args: [
      ...parsed.filter(isKept).flatMap((argument) => argument.words),
      ...(permissions ? [SETTINGS, JSON.stringify({ permissions })] : []),
    ],
    dropped: [...new Set(parsed.flatMap((argument) => (isKept(argument) ? [] : (argument.flag ?? []))))].filter(
      (flag) => !unnamed.includes(flag),
    ),
  };
}
