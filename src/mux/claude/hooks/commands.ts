/**
 * The hooks are a few words of sh that leave files in the session's folder. They need no server, so they cost a
 * millisecond or two, cannot fail while it is away, and what they say is still there when it is back.
 */

export const SESSION_START = 'session-start.json';
export const REQUEST_SUFFIX = '.request';
export const REPLY_SUFFIX = '.reply';

/** A dialog may stand over a weekend, and Claude Code ends a hook whose time is up. */
const REQUEST_TIMEOUT_SECONDS = 7 * 24 * 60 * 60;

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

function hook(script: string, extra: object = {}): unknown[] {
  return [{ hooks: [{ type: 'command', command: `{ ${script}; } 2>/dev/null; exit 0`, ...extra }] }];
}

export function hooksFor(folder: string): Record<string, unknown[]> {
  const save = (name: string): string => `cd ${quoted(folder)} && cat >$$.part && mv $$.part ${name}`;
  const reply = `$$${REPLY_SUFFIX}`;
  return {
    SessionStart: hook(save(SESSION_START)),
    // Any hook here makes Claude Code write the call to the transcript before it asks about it.
    PreToolUse: hook('cat >/dev/null'),
    // It prints whatever is written to its pipe. An empty reply decides nothing.
    PermissionRequest: hook(
      `cd ${quoted(folder)} && mkfifo ${reply} && ${save(`$$${REQUEST_SUFFIX}`)} && cat ${reply}`,
      { timeout: REQUEST_TIMEOUT_SECONDS },
    ),
  };
}
