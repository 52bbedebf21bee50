import { Type } from '@sinclair/typebox';
import { SessionInfo, SessionRef } from './sessions.ts';
import type { RoutedApi } from './table.ts';

/** The `agent.*` methods take the id of a Claude Code that tmux hosts as they take a session's. */
export const tmuxApi = {
  /** As `sessions.watch`, for that one alone. It is observed for as long as this lasts, which is until it ends. */
  'tmux.watch': {
    access: 'reads',
    route: 'session-host',
    params: Type.Object({ session: SessionRef }),
    event: Type.Array(SessionInfo),
  },
} as const satisfies RoutedApi;
