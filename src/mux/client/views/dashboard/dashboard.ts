import { messageOf } from '../../../base/errors.ts';
import type { DecisionAction } from '../../../protocol/api/intent.ts';
import { isClosing } from '../../../protocol/decisions.ts';
import type { Size } from '../../../screen/screen.ts';
import { type Hint, isClick } from '../../../ui/hints.ts';
import type { InputEvent, MouseEvent } from '../../../ui/input/events.ts';
import type { Box } from '../../../ui/modals/boxes.ts';
import { confirm } from '../../../ui/modals/confirm.ts';
import { showHelp } from '../../../ui/modals/help.ts';
import { Modal } from '../../../ui/modals/modal.ts';
import { movementOf } from '../../../ui/scrolling.ts';
import { TextField } from '../../../ui/text-field/text-field.ts';
import type { ViewHandle } from '../../../ui/view.ts';
import { decide } from '../../decisions.ts';
import type { Notifications } from '../../notifications/notifications.ts';
import type { Workspace } from '../../workspace.ts';
import { applies, COMMANDS, type CommandName, type DashboardCommand, HELP } from './commands.ts';
import type { Entry } from './entries.ts';
import { Feed } from './feed.ts';
import { dashboardBoxes, isWide } from './layout.ts';
import { ListView } from './list-view.ts';
import { Listing } from './listing.ts';
import { hasChat, Preview } from './preview.ts';

export function openDashboard(workspace: Workspace, notifications?: Notifications): void {
  workspace.openOverlay((handle) => new Dashboard(workspace, handle, notifications));
}

class Dashboard extends Modal {
  private readonly listing: Listing;
  private readonly list: ListView;
  private readonly preview: Preview;
  private readonly feed: Feed;
  private readonly filter = new TextField({ singleLine: true });
  private focus: 'list' | 'filter' | 'chat' = 'list';
  private wide = false;
  /** Until the confirmation is up, what is typed ahead for it must not be taken for commands. */
  private deciding = false;
  /** The preview starts shown where it fits beside the list, and hidden elsewhere. */
  private previewToggled = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly view: ViewHandle,
    private readonly notifications: Notifications | undefined,
  ) {
    super(workspace);
    this.feed = new Feed(workspace, notifications, () => {
      this.listing.refresh();
      view.redraw();
    });
    this.listing = new Listing(this.feed);
    this.list = new ListView(this.listing);
    this.preview = new Preview(workspace, { redraw: () => view.redraw(), close: () => this.cancel() });
  }

  sizeWithin(room: Size): Size {
    return room;
  }

  private get previewing(): boolean {
    return this.focus === 'chat' || (this.wide ? !this.previewToggled : this.previewToggled && this.focus === 'list');
  }

  protected boxes(size: Size, focused: boolean): Box[] {
    const { listing, preview, focus } = this;
    const { appearance } = this.workspace;
    this.wide = isWide(size);
    // A chat that is being typed in stays, even if its session leaves the list.
    if (focus !== 'chat' || listing.chosen?.id === preview.entry?.id) {
      preview.show(this.previewing ? listing.chosen : undefined);
    }
    const scene = {
      appearance,
      listing,
      buttons: this.buttons(),
      filter: focus === 'filter' ? this.filter : null,
      troubles: this.feed.troubles(),
      list: {
        draw: (room: Size) => this.list.draw(room, appearance),
        mouse: (event: MouseEvent) => this.onList(event),
      },
      preview: preview.entry
        ? {
            entry: preview.entry,
            draw: (room: Size) => preview.draw(room, focused && focus === 'chat'),
            mouse: (event: MouseEvent) => this.onPreview(event),
          }
        : null,
    };
    return dashboardBoxes(scene, size);
  }

  private buttons(): Hint[] {
    const back = (label: string): Hint => ['Esc', label, () => this.cancel()];
    if (this.focus === 'chat') return [back('back to the list')];
    if (this.focus === 'filter') return [['Enter', 'keep', () => this.leaveFocus()], back('clear')];
    return COMMANDS.filter((command) => !command.minor && !(command.writes && this.workspace.readOnly))
      .filter((command) => applies(command, this.subjectsOf(command)))
      .map((command) => [command.key, command.name, () => this.run(command)]);
  }

  private subjectsOf({ name }: DashboardCommand): Entry[] {
    const { chosen, targets } = this.listing;
    return ['park', 'reopen', 'close', 'done'].includes(name) ? targets : chosen ? [chosen] : [];
  }

  protected onKey(event: InputEvent): void {
    const { listing, focus } = this;
    const key = event.type === 'key' ? event.name : '';
    const movement = movementOf(event, this.list.page, { letters: focus === 'list' });
    if (focus === 'chat') this.preview.input(event);
    else if (movement !== null) listing.choose(listing.index + movement);
    else if (focus === 'filter' && key === 'Enter') this.leaveFocus();
    else if (focus === 'filter') {
      this.filter.input(event);
      listing.filter = this.filter.text;
    } else {
      const command = COMMANDS.find((each) => each.key === key && applies(each, this.subjectsOf(each)));
      if (command) this.run(command);
    }
  }

  private onList(event: MouseEvent): void {
    if (isClick(event)) {
      const id = this.list.idAt(event.y);
      const again = this.focus !== 'chat' && id === this.listing.chosen?.id;
      this.leaveFocus();
      if (this.listing.chooseId(id) && again) this.commands.open();
    } else if (this.focus !== 'chat') this.onKey(event);
  }

  /** The first tap only gives the chat the focus, so that looking at a card cannot answer it. */
  private onPreview(event: MouseEvent): void {
    const { entry } = this.preview;
    if (this.focus === 'chat' || !entry || !hasChat(entry) || event.action.startsWith('wheel'))
      this.preview.input(event);
    else if (isClick(event)) this.commands.answer();
  }

  private run(command: DashboardCommand): void {
    if (this.deciding) return;
    if (command.writes && this.workspace.readOnly) this.workspace.flash('This client is read-only.');
    else this.commands[command.name]();
  }

  private readonly commands: Readonly<Record<CommandName, () => void>> = {
    open: () => {
      const { chosen } = this.listing;
      this.view.close();
      if (chosen?.run) this.workspace.showRun(chosen.id);
      else if (chosen) this.workspace.showSession(chosen.id, chosen.shown === 'waiting' ? 'chat' : undefined);
    },
    answer: () => {
      this.focus = 'chat';
      this.preview.show(this.listing.chosen);
      this.preview.load();
    },
    preview: () => {
      this.previewToggled = !this.previewToggled;
    },
    filter: () => {
      this.focus = 'filter';
      this.filter.set(this.listing.filter);
    },
    next: () => void this.listing.chooseId(this.notifications?.nextNeedingPerson()),
    park: () => this.decide('park'),
    reopen: () => this.decide('reopen'),
    close: () => this.decide('close'),
    done: () => this.decide('done'),
    cancel: () => void this.cancelRun().catch((error) => this.workspace.flash(messageOf(error))),
    tag: () => {
      this.listing.toggleTag();
      this.listing.choose(this.listing.index + 1);
    },
    closed: () => this.listing.toggleClosed(),
    help: () => showHelp(this.workspace, HELP),
    back: () => this.view.close(),
  };

  private decide(action: DecisionAction): void {
    const ids = this.listing.targets.map(({ id }) => id);
    this.deciding = isClosing(action);
    void decide(this.workspace, action, ids).then((isMade) => {
      this.deciding = false;
      if (isMade) this.listing.clearTags();
      this.view.redraw();
    });
  }

  private async cancelRun(): Promise<void> {
    const { id, name, title } = this.listing.chosen as Entry;
    const agreed = await confirm(this.workspace, { title: `Cancel ${name}?`, lines: [title] });
    if (agreed) await this.workspace.link.call('runs.cancel', { run: id });
  }

  private leaveFocus(): void {
    if (this.focus === 'chat' && this.preview.entry) this.notifications?.markSeen(this.preview.entry.id);
    this.listing.refresh();
    this.focus = 'list';
  }

  /** Goes back one step. */
  protected cancel(): void {
    if (this.focus === 'chat') this.leaveFocus();
    else if (!this.wide && this.previewing) this.previewToggled = false;
    else if (this.focus === 'filter' || this.listing.filter) {
      this.listing.filter = '';
      this.leaveFocus();
    } else this.view.close();
  }

  dispose(): void {
    this.feed.dispose();
    this.preview.dispose();
  }
}
