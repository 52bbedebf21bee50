import type { Size } from '../screen/screen.ts';
import { Display } from '../ui/display/display.ts';
import type { Client } from './client.ts';
import { stageSize } from './stage.ts';
import { cursorIn } from './views/overlay-stack.ts';

/** Dragging a border changes the layout many times a second. */
const SAVE_DELAY_MS = 300;

/** Paints once for any number of changes in a turn of the event loop, and lays out only when more than cells changed. */
export class Renderer {
  private size = Display.size;
  private isStale = true;
  private isScheduled = false;
  private isStopped = false;
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(private readonly client: Client) {}

  /** Some surface has new cells. */
  repaint(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    process.nextTick(() => this.paint());
  }

  /** Anything may have changed. */
  refresh(): void {
    this.isStale = true;
    this.repaint();
  }

  /** The theme or the keys have changed, which views draw with. */
  redrawAll(): void {
    this.client.surfaces.redrawAll();
    this.client.overlays.redrawAll();
    this.refresh();
  }

  /** Brings the layout up to date now, for an input that depends on it. */
  settle(): void {
    if (!this.isStale || this.isStopped) return;
    this.isStale = false;
    const { stage, windows, statusBar, sidebar, waker } = this.client;
    this.size = Display.size;
    const { room } = this;
    const left = sidebar.widthWithin(room);
    stage.show(windows.current, { ...room, cols: room.cols - left }, left);
    sidebar.rebuild({ ...room, cols: left });
    statusBar.rebuild(this.size.cols);
    waker.wakeShown();
    this.passOnModes();
    this.saveTimer ??= setTimeout(() => this.saveLayout(), SAVE_DELAY_MS);
  }

  stop(): void {
    this.isStopped = true;
    this.saveLayout();
  }

  /** What the status line leaves. */
  private get room(): Size {
    return this.client.isObserving ? this.size : stageSize(this.size);
  }

  private paint(): void {
    this.settle();
    this.isScheduled = false;
    if (this.isStale && !this.isStopped) this.repaint();
    if (this.isStopped) return;
    const { stage, overlays, statusBar, display, isObserving } = this.client;
    const { size } = this;
    const below = stage.draw(!overlays.isOpen && !statusBar.isAsking);
    const above = overlays.draw(this.room);
    const layers = [...this.client.sidebar.layers, ...below.layers, ...above.layers];
    let cursor = above.cursor ?? below.cursor;
    if (statusBar.isAsking || (isObserving ? statusBar.hasMessage : size.rows > 1)) {
      const rect = { x: 0, y: size.rows - 1, cols: size.cols, rows: 1 };
      const drawing = statusBar.draw(size.cols);
      layers.push({ rect, rows: drawing.rows });
      cursor = cursorIn(rect, drawing.cursor) ?? cursor;
    }
    display.paint({ size, layers, cursor });
  }

  /** The outer terminal takes on the title and mouse mode of the pane with the focus, and panes hear of its focus. */
  private passOnModes(): void {
    const { stage, surfaces, display, overlays, config, sessions, isObserving } = this.client;
    const { focused } = stage;
    const terminal = focused && surfaces.terminal(focused.content);
    for (const tile of stage.arrangement.tiles) {
      surfaces.terminal(tile.content)?.setFocus(tile === focused && display.hasFocus && !overlays.isOpen);
    }
    this.client.switchRequests.setFocus(terminal?.pane);
    const asked = terminal?.screen.modes.mouse ?? 'none';
    display.setMouse(asked === 'any' ? 'motion' : config.mouse || asked !== 'none' ? 'buttons' : 'off');
    if (!isObserving)
      display.setTitle(terminal?.screen.title || sessions.get(focused?.content.id ?? '')?.name || 'cockpit');
  }

  private saveLayout(): void {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    this.client.setup.layouts?.save(this.client.windows);
  }
}
