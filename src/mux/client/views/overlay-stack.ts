import type { Cursor, Size } from '../../screen/screen.ts';
import type { Layer, Rect } from '../../ui/display/painter.ts';
import type { InputEvent } from '../../ui/input/events.ts';
import type { Overlay, ViewHandle } from '../../ui/view.ts';
import { ViewSurface } from './surface.ts';

interface OpenOverlay {
  readonly overlay: Overlay;
  readonly surface: ViewSurface;
  rect: Rect;
}

/** Dialogs above the window. The top one has the input. */
export class OverlayStack {
  private entries: OpenOverlay[] = [];

  /** `changed` is called when one opens or closes, and `repaint` when one only looks different. */
  constructor(
    private readonly repaint: () => void,
    private readonly changed: () => void = repaint,
  ) {}

  get isOpen(): boolean {
    return this.entries.length > 0;
  }

  readonly open = (create: (handle: ViewHandle) => Overlay): void => {
    let entry: OpenOverlay | undefined;
    const overlay = create({ redraw: () => entry?.surface.redraw(), close: () => entry && this.close(entry) });
    entry = { overlay, surface: new ViewSurface(() => overlay, this.repaint), rect: { x: 0, y: 0, cols: 0, rows: 0 } };
    this.entries.push(entry);
    this.changed();
  };

  closeAll(): void {
    for (const entry of this.entries.toReversed()) this.close(entry);
  }

  redrawAll(): void {
    for (const { surface } of this.entries) surface.redraw();
  }

  draw(room: Size): { layers: Layer[]; cursor: Cursor | null } {
    let cursor: Cursor | null = null;
    const layers = this.entries.map((entry): Layer => {
      const wanted = entry.overlay.sizeWithin(room);
      const [cols, rows] = [Math.min(wanted.cols, room.cols), Math.min(wanted.rows, room.rows)];
      const rect = { x: (room.cols - cols) >> 1, y: (room.rows - rows) >> 1, cols, rows };
      const drawing = entry.surface.draw(rect, entry === this.entries.at(-1));
      entry.rect = rect;
      cursor = cursorIn(rect, drawing.cursor);
      return { rect, rows: drawing.rows };
    });
    return { layers, cursor };
  }

  input(event: InputEvent): void {
    const top = this.entries.at(-1);
    top?.surface.input(event.type === 'mouse' ? { ...event, x: event.x - top.rect.x, y: event.y - top.rect.y } : event);
  }

  private close(entry: OpenOverlay): void {
    this.entries = this.entries.filter((other) => other !== entry);
    entry.surface.dispose();
    this.changed();
  }
}

/** A rectangle's own cursor as the screen's, or null if it lies outside. */
export function cursorIn(rect: Rect, cursor: Cursor | null): Cursor | null {
  if (!cursor || cursor.x < 0 || cursor.y < 0 || cursor.x >= rect.cols || cursor.y >= rect.rows) return null;
  return { x: rect.x + cursor.x, y: rect.y + cursor.y, shape: cursor.shape };
}
