import type { SessionInfo } from '../protocol/api/sessions.ts';
import { aborted, type StreamWriter } from '../protocol/method.ts';
import type { Sessions } from './sessions.ts';

/** The sessions, then those that change. A slow reader gets each session's latest state and none in between. */
export async function streamSessions(
  first: SessionInfo[],
  onChange: Sessions['onChange'],
  outlet: StreamWriter<SessionInfo[]>,
): Promise<void> {
  const pending = new Map<string, SessionInfo>();
  const flush = async (): Promise<void> => {
    await outlet.ready();
    if (!outlet.signal.aborted) outlet.emit([...pending.values()]);
    pending.clear();
  };
  const stop = onChange((session) => {
    if (pending.size === 0) void flush();
    pending.set(session.id, session);
  });
  outlet.emit(first);
  await aborted(outlet.signal);
  stop();
}
