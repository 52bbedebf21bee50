import { randomUUID } from 'node:crypto';
import type { ChatItem } from '../../../../../transcript/items.ts';
import { hasCode, messageOf } from '../../../../base/errors.ts';
import { Listeners } from '../../../../base/listeners.ts';
import { isImagePaste } from '../../../../claude/send/message.ts';
import type { Link } from '../../../../protocol/link.ts';
import type { InputEvent } from '../../../../ui/input/events.ts';
import { LINE_BREAKS, TextField } from '../../../../ui/text-field/text-field.ts';
import type { Workspace } from '../../../workspace.ts';
import { History } from './history.ts';
import { SavedDraft } from './saved-draft.ts';

/** A burst of typing is one write, and a client that is killed loses no more than this. */
const SAVE_DELAY_MS = 1000;

export interface Outgoing {
  readonly id: string;
  readonly text: string;
  readonly images: string[];
  readonly seen: string[] | undefined;
}

const composers = new WeakMap<Link, Map<string, Composer>>();

/** One for each session of a client. It outlives the session's views, so a draft or a message on its way does too. */
export function composerFor(workspace: Workspace, session: string): Composer {
  const { link } = workspace;
  const ofClient = composers.get(link) ?? new Map<string, Composer>();
  const composer = ofClient.get(session) ?? new Composer(workspace, session);
  composers.set(link, ofClient.set(session, composer));
  return composer;
}

function joined(messages: readonly { readonly text: string }[], draft: string): string {
  return [...messages.map(({ text }) => text), draft].filter(Boolean).join('\n');
}

export class Composer {
  readonly field = new TextField();
  /** Told when a message has been taken or has come back. */
  readonly changes = new Listeners();
  /** Submitted, and not yet taken by the server. Only the first is on its way, so that they arrive in order. */
  readonly outgoing: Outgoing[] = [];
  /** Why the text in the field was not sent. */
  failure: string | undefined;
  private readonly history = new History();
  private readonly saved: SavedDraft | undefined;
  private saveTimer: NodeJS.Timeout | undefined;
  private isKeptOutByDialog = false;
  /** Paths that were pasted by themselves. As in the terminal, those attach, and one that is typed stays text. */
  private readonly pastedImages = new Set<string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
  ) {
    this.saved = workspace.readOnly ? undefined : new SavedDraft(workspace.paths, session);
    this.field.set(this.saved?.text ?? '');
  }

  /** Any event but the Enter that submits. */
  input(event: InputEvent, chat: Iterable<ChatItem>): void {
    const { field } = this;
    const name = event.type === 'key' ? event.name : '';
    if (event.type === 'paste' && isImagePaste(event.text)) this.pastedImages.add(event.text.trim());
    if (LINE_BREAKS.includes(name)) field.insert('\n');
    else if (name === 'C-c') field.set('');
    else if (name === 'Up' || name === 'C-p') this.goUp(1, chat);
    else if (name === 'Down' || name === 'C-n') this.goUp(-1, chat);
    else field.input(event);
    if (!field.text) this.failure = undefined;
    this.saveSoon();
  }

  /** Submits, unless a backslash asks for a line break, as it can on any keyboard. Says whether it did. */
  enter(seen: string[] | undefined): boolean {
    const { field } = this;
    if (field.beforeCursor.endsWith('\\')) {
      field.input({ type: 'key', name: 'BSpace', text: '' });
      field.insert('\n');
      this.saveSoon();
      return false;
    }
    const { text } = field;
    if (!text.trim()) return false;
    this.failure = undefined;
    this.history.add(text);
    field.set(this.history.takeDraft());
    const images = [...this.pastedImages].filter((path) => text.includes(path));
    images.sort((a, b) => text.indexOf(a) - text.indexOf(b));
    this.submit(text, seen, images);
    return true;
  }

  /** Sends a message behind any that are on their way. If it is refused, it comes back to the field. */
  submit(text: string, seen: string[] | undefined, images: string[] = []): void {
    if (this.outgoing.push({ id: randomUUID(), text, images, seen }) === 1) void this.deliver();
    this.save();
  }

  /** Takes back the messages that Claude Code had queued and never took up. */
  async reclaim(): Promise<void> {
    const { workspace, session, field } = this;
    // The session goes on listing them until someone has them.
    const returned = await workspace.link.call('agent.takeReturned', { session }).catch(() => []);
    if (returned.length === 0) return;
    field.set(joined(returned, field.text));
    this.failure = returned.at(-1)?.reason;
    this.save();
    this.changes.emit();
  }

  /** The reason that a dialog gave is out of date once it has gone. */
  noteDialogGone(): void {
    if (this.failure && this.isKeptOutByDialog) this.failure = 'a dialog was open. Enter sends it now.';
  }

  /** Keeps for the next attachment all that would be lost with this one. A message on a live link will arrive. */
  save(): void {
    const { workspace, outgoing, history, field } = this;
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const unsent = outgoing.slice(workspace.link.error === null ? 1 : 0);
    try {
      this.saved?.save(joined(unsent, history.setAside || field.text));
    } catch (error) {
      workspace.flash(`The draft will not outlast this client: ${messageOf(error)}`);
    }
  }

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref();
  }

  private goUp(by: 1 | -1, chat: Iterable<ChatItem>): void {
    if (this.field.moveRows(-by)) return;
    const text = this.history.step(by, this.field.text, chat);
    if (text !== undefined) this.field.set(text);
  }

  private async deliver(): Promise<void> {
    const { workspace, session } = this;
    for (let message = this.outgoing[0]; message; message = this.outgoing[0]) {
      const { id, text, images, seen } = message;
      try {
        const { menu } = await workspace.link.callUntilAnswered('agent.send', {
          session,
          id,
          text,
          ...(images.length > 0 && { images }),
          ...(seen && { seen }),
        });
        this.outgoing.shift();
        for (const path of images) if (!this.field.text.includes(path)) this.pastedImages.delete(path);
        this.save();
        if (menu && workspace.isOnScreen(session)) workspace.showSession(session, 'terminal');
      } catch (error) {
        this.takeBack(error);
      }
      this.changes.emit();
    }
  }

  /** The messages behind a refused one come back too: they may make no sense without it. */
  private takeBack(error: unknown): void {
    const { workspace, session, field } = this;
    const reason = messageOf(error).replace(/; nothing was sent$/, '');
    field.set(joined(this.outgoing.splice(0), field.text));
    this.failure = reason;
    this.isKeptOutByDialog = hasCode(error, 'dialog-open');
    // Not at once: detaching also fails the call, for a message that the server goes on to deliver.
    this.saveSoon();
    const name = workspace.sessions.get(session)?.name ?? session;
    if (!workspace.isOnScreen(session)) workspace.flash(`Not sent to ${name}: ${reason}`);
  }
}
