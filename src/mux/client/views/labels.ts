import type { Theme } from '../../../transcript/render/theme.ts';
import type { Line } from '../../../transcript/text/line.ts';
import { span } from '../../../transcript/text/spans.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { remoteShellOf } from '../../protocol/shell-id.ts';
import type { Look } from '../../ui/status.ts';
import type { Content } from '../layout/tree.ts';

export function nameOf(session: SessionInfo): string {
  return session.local ? session.name : `${session.host}:${session.name}`;
}

/** With its host wherever that is not this machine, as for a client that is attached to `host`. */
export function fullNameOf(session: SessionInfo, host: string | undefined): string {
  return session.local && host !== undefined ? `${host}:${session.name}` : nameOf(session);
}

/** What a shell's or a run's window and split are called. */
export function nameOfContent({ kind, id }: Content, host?: string): string {
  const where = remoteShellOf(id)?.host ?? host;
  return `${kind === 'run' ? `run ${id}` : 'shell'}${where === undefined ? '' : ` on ${where}`}`;
}

export interface TitleParts {
  readonly content: Content;
  readonly session: (SessionInfo & { readonly look: Look }) | undefined;
  readonly detail: string;
  readonly focused: boolean;
  readonly host: string | undefined;
}

export function titleOf({ content, session, detail, focused, host }: TitleParts, theme: Theme): Line {
  const style = focused ? { ...theme.accent, bold: true } : theme.muted;
  const more = detail ? [span(` · ${detail}`, theme.muted)] : [];
  if (!session) return [span(nameOfContent(content, host), style), ...more];
  return [
    { text: `${session.look.glyph} `, style: session.look.style },
    span(fullNameOf(session, host), style),
    span(`${content.kind === 'chat' ? ' chat' : ''}${session.disposable ? ' (disposable)' : ''}`, theme.muted),
    ...more,
  ];
}

/** Why a session's terminal takes no keys, and what to do about it. */
export function idleReason(session: SessionInfo, keysFor: (action: string) => string | undefined): string | undefined {
  if (session.desired !== 'warm') return `${session.desired} · ${keysFor('reopen') ?? 'cockpit reopen'} reopens it`;
  if (session.away) return `${session.host} cannot be reached`;
  if (session.status === 'asleep') return `${session.note ?? 'asleep'} · Enter wakes it`;
  if (session.status !== 'exited') return undefined;
  return `exited${session.exitCode ? ` with code ${session.exitCode}` : ''} · Enter starts it again`;
}
