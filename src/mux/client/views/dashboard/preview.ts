import { themeFor } from '../../../../transcript/render/theme.ts';
import { wrapText } from '../../../../transcript/text/wrap.ts';
import type { Size } from '../../../screen/screen.ts';
import type { InputEvent } from '../../../ui/input/events.ts';
import { unreachable } from '../../../ui/status.ts';
import type { Picture, View, ViewHandle } from '../../../ui/view.ts';
import type { Workspace } from '../../workspace.ts';
import { ChatView } from '../chat/chat-view.ts';
import { RunView } from '../run/run-view.ts';
import type { Entry } from './entries.ts';
import { ScreenPreview } from './screen-preview.ts';

/** Longer than a held key's repeat, so that running down the list loads no chat on the way. */
const DWELL_MS = 120;

export function hasChat({ session }: Entry): boolean {
  return session?.kind === 'claude' && !session.away;
}

/** One entry's chat, timeline or screen. */
export class Preview {
  entry: Entry | undefined;
  private view: View | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly handle: ViewHandle,
  ) {}

  show(entry: Entry | undefined): void {
    const same = entry?.id === this.entry?.id && entry?.session?.away === this.entry?.session?.away;
    this.entry = entry;
    if (same) return;
    clearTimeout(this.timer);
    this.view?.dispose();
    this.view = undefined;
    if (entry) this.timer = setTimeout(() => this.load(), DWELL_MS);
  }

  /** Without waiting to see whether the choice stays. */
  load(): void {
    const { workspace, handle, entry } = this;
    if (this.view || !entry || entry.session?.away) return;
    if (entry.run) this.view = new RunView(workspace, handle, entry.id);
    else if (hasChat(entry)) this.view = new ChatView(workspace, handle, entry.id);
    else this.view = new ScreenPreview(workspace.link, handle, entry.id);
    handle.redraw();
  }

  draw(size: Size, focused: boolean): Picture {
    if (this.view) return this.view.draw(size, focused);
    const { session } = this.entry ?? {};
    const text = session?.away ? `${unreachable(session.host)}.\n\n${this.entry?.message}` : '';
    return { lines: wrapText(text, size.cols, themeFor(this.workspace.appearance).muted) };
  }

  input(event: InputEvent): void {
    this.view?.input(event);
  }

  dispose(): void {
    this.show(undefined);
  }
}
