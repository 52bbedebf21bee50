import { usageError } from '../base/errors.ts';
import type { CockpitApi } from './api/index.ts';
import type { NewSession, SessionInfo } from './api/sessions.ts';
import type { Remote } from './method.ts';

/** The method that starts it. A server of an earlier release has only the first, and so refuses what it cannot do. */
export function startMethodFor({ prompt, base }: NewSession): 'sessions.create' | 'sessions.start' {
  return prompt === undefined && base === undefined ? 'sessions.create' : 'sessions.start';
}

/** On an added host, or without one on the server's own. */
export function startSession(
  server: Pick<Remote<CockpitApi>, 'call'>,
  host: string | undefined,
  request: NewSession,
): Promise<SessionInfo> {
  return host === undefined
    ? server.call(startMethodFor(request), request)
    : server.call('remote.createSession', { host, request });
}

/** `HOST:NAME`, or `HOST:` for any name, says the same as `--host`. */
export function withHostFromName<T extends { readonly name?: string | undefined; readonly host?: string | undefined }>(
  args: T,
): T {
  const [, host, name] = /^(.+):([^:]*)$/.exec(args.name ?? '') ?? [];
  if (host === undefined) return args;
  if (args.host !== undefined && args.host !== host)
    throw usageError('usage', `--host ${args.host} and ${args.name} name two hosts`);
  return { ...args, host, name: name || undefined };
}
