import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Conversation, conversationIn, findTranscript, isConversationId, type StatusFile } from './files.ts';
import { SESSION_START } from './hooks/commands.ts';
import { readObject, writeObject } from './json.ts';

export interface KnownConversation extends Conversation {
  /** Its transcript has been seen to exist, so one that is missing now has been deleted. */
  readonly written: boolean;
}

const RECORD = 'conversation.json';

/** Which conversation one Claude Code is in. With a folder, the answer outlives the server. */
export class ConversationTracker {
  current: KnownConversation | null = null;
  /** Whether this process runs cockpit's hooks, which the user can turn off. */
  hooked = false;
  private movedAt = 0;

  constructor(
    private readonly configDir: string,
    private readonly folder: string | null,
  ) {
    if (folder === null) return;
    const kept = readObject(join(folder, RECORD));
    const conversation = conversationOf(kept?.id, kept?.transcript, kept?.cwd);
    if (!conversation) return;
    this.current = { ...conversation, written: kept?.written === true };
    this.movedAt = Number(kept?.movedAt) || 0;
  }

  /** A new process is about to start in this conversation, or in one that it will pick. */
  expect(conversation: Conversation | null): void {
    if (this.folder !== null) rmSync(join(this.folder, SESSION_START), { force: true });
    if (conversation) this.moveTo(conversation);
  }

  /** `file` is the running process's own word. The hook's also covers what it did while nobody was looking. */
  update(file: StatusFile | null): void {
    const hooked = this.readHook();
    this.hooked = hooked !== null;
    if (file?.status && file.sessionId !== hooked?.conversation.id) this.moveTo(this.locate(file));
    else if (hooked && (file?.status || hooked.at >= this.movedAt)) this.moveTo(hooked.conversation);
    else if (this.current) this.moveTo(this.current);
  }

  private readHook(): { conversation: Conversation; at: number } | null {
    if (this.folder === null) return null;
    const path = join(this.folder, SESSION_START);
    const payload = readObject(path);
    const conversation = conversationOf(payload?.session_id, payload?.transcript_path, payload?.cwd);
    return conversation && { conversation, at: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  }

  private locate({ sessionId, cwd }: StatusFile): Conversation {
    const here = conversationIn(this.configDir, cwd, sessionId);
    if (this.current?.id === sessionId) return this.current.written ? this.current : here;
    if (existsSync(here.transcript)) return here;
    // A conversation that is resumed from another folder goes on in the file that it began in.
    return { ...here, transcript: findTranscript(this.configDir, sessionId) ?? here.transcript };
  }

  private moveTo({ id, transcript, cwd }: Conversation): void {
    const before = this.current;
    const same = before?.id === id && (before.written || before.transcript === transcript);
    if (same && before.written) return;
    const written = existsSync(transcript);
    if (same && !written) return;
    this.current = { id, transcript, cwd, written };
    if (before?.id !== id) this.movedAt = Date.now();
    if (this.folder !== null) writeObject(join(this.folder, RECORD), { ...this.current, movedAt: this.movedAt }, true);
  }
}

function conversationOf(id: unknown, transcript: unknown, cwd: unknown): Conversation | null {
  const whole = isConversationId(id) && typeof transcript === 'string' && typeof cwd === 'string';
  return whole ? { id, transcript, cwd } : null;
}
