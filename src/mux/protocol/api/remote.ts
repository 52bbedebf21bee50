import { Type } from '@sinclair/typebox';
import { NoParams, Nullable } from './common.ts';
import { panesApi } from './panes.ts';
import { SessionInfo, sessionsApi } from './sessions.ts';
import type { RoutedApi } from './table.ts';

/** An added host's SSH destination. */
const host = Type.String({ maxLength: 200 });

/** Starting things on an added host. These are methods of their own, since an older server would ignore a `host`. */
export const remoteApi = {
  'remote.createSession': {
    access: 'writes',
    route: 'local',
    params: Type.Object({ host, request: sessionsApi['sessions.create'].params }),
    result: SessionInfo,
  },
  /** The result is a `remoteShellId`, which every method that takes a pane accepts. */
  'remote.openShell': {
    access: 'writes',
    route: 'local',
    params: Type.Object({ host, request: panesApi['shells.open'].params }),
    result: Type.String(),
  },
  /** Each event lists every added host with its shells, which are null while it is away. */
  'remote.watchShells': {
    access: 'reads',
    route: 'local',
    params: NoParams,
    event: Type.Array(Type.Object({ host, shells: Nullable(Type.Array(Type.String())) })),
  },
} as const satisfies RoutedApi;
export type RemoteApi = typeof remoteApi;
