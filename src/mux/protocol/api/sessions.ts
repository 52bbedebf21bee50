import { type Static, Type } from '@sinclair/typebox';
import { NoParams, Nothing, Nullable, SizeSchema } from './common.ts';
import type { RoutedApi } from './table.ts';

export const Desired = Type.Union([Type.Literal('warm'), Type.Literal('parked'), Type.Literal('closed')]);
export type Desired = Static<typeof Desired>;

export const Status = Type.Union([
  Type.Literal('starting'),
  Type.Literal('idle'),
  Type.Literal('working'),
  Type.Literal('waiting'),
  Type.Literal('asleep'),
  Type.Literal('exited'),
]);
export type Status = Static<typeof Status>;

/** A message that Claude Code had queued and never took up. */
export const ReturnedMessage = Type.Object({ id: Type.String(), text: Type.String(), reason: Type.String() });
export type ReturnedMessage = Static<typeof ReturnedMessage>;

export const SessionInfo = Type.Object({
  id: Type.String(),
  name: Type.String(),
  host: Type.String(),
  /** Tells apart two hosts of one name. */
  hostId: Type.Optional(Type.String()),
  /** Where the agent works now, as in its worktree. */
  cwd: Type.String(),
  desired: Desired,
  status: Status,
  pid: Nullable(Type.Integer()),
  transcript: Nullable(Type.String()),
  /** Claude Code has a chat; any other command is a plain pane. */
  kind: Type.Union([Type.Literal('claude'), Type.Literal('plain')]),
  disposable: Type.Boolean(),
  /** False for a session that runs on another host. */
  local: Type.Boolean(),
  createdAt: Type.Number(),
  statusSince: Type.Number(),
  /** The latest entries of its log. A decision made while showing this state names them as seen. */
  seen: Type.Array(Type.String()),
  exitCode: Nullable(Type.Integer()),
  /** What it is waiting for, or why it is not running, as a phrase for a person. */
  note: Nullable(Type.String()),
  /** Subagents running in the background. */
  background: Type.Integer(),
  title: Nullable(Type.String()),
  branch: Nullable(Type.String()),
  tokens: Type.Integer(),
  lastMessage: Nullable(Type.String()),
  // A host that runs an earlier release sends none of the next five.
  lastTurn: Type.Optional(Nullable(Type.Object({ ok: Type.Boolean(), error: Nullable(Type.String()) }))),
  /** The permission mode, as Claude Code's records name it. */
  mode: Type.Optional(Nullable(Type.String())),
  /** How cockpit is out of step with Claude Code, and what to do. */
  problem: Type.Optional(Nullable(Type.String())),
  /** Messages that wait for the agent to take them up. */
  queued: Type.Optional(Type.Integer()),
  /** The start of each message that could not be delivered. */
  returned: Type.Optional(Type.Array(ReturnedMessage)),
  /** Its host cannot be reached, so this is what was last known. */
  away: Type.Optional(Type.Boolean()),
  /** A decision made here has not reached its host. */
  undelivered: Type.Optional(Type.Boolean()),
});
export type SessionInfo = Static<typeof SessionInfo>;

/** A name, `HOST:NAME` or an id. */
export const SessionRef = Type.String({ minLength: 1, maxLength: 1024 });

export const sessionsApi = {
  /** Starts it with the environment of the caller's hello. */
  'sessions.create': {
    access: 'writes',
    route: 'local',
    params: Type.Object({
      name: Type.Optional(Type.String()),
      cwd: Type.String(),
      command: Type.Array(Type.String(), { minItems: 1 }),
      disposable: Type.Boolean(),
      worktree: Type.Optional(Type.Boolean()),
      size: Type.Optional(SizeSchema),
    }),
    result: SessionInfo,
  },
  'sessions.list': {
    access: 'reads',
    route: 'local',
    params: Type.Object({ all: Type.Boolean() }),
    result: Type.Array(SessionInfo),
  },
  'sessions.get': {
    access: 'reads',
    route: 'local-session',
    params: Type.Object({ session: SessionRef }),
    result: SessionInfo,
  },
  /** The first event has every open session and the latest closed ones; later events have those that changed. */
  'sessions.watch': { access: 'reads', route: 'local', params: NoParams, event: Type.Array(SessionInfo) },
  'sessions.rename': {
    access: 'writes',
    route: 'local-session',
    params: Type.Object({ session: SessionRef, name: Type.String() }),
    result: Nothing,
  },
  /** Starts a warm session that is asleep, because it is being shown; with `restart`, also one that has exited. */
  'sessions.wake': {
    access: 'writes',
    route: 'session-host',
    params: Type.Object({ session: SessionRef, restart: Type.Boolean(), size: Type.Optional(SizeSchema) }),
    result: Nothing,
  },
} as const satisfies RoutedApi;
export type SessionsApi = typeof sessionsApi;
