import type { Config } from '../config/schema.ts';
import { Display } from './display/display.ts';
import { rowOf } from './display/rows.ts';
import type { Overlay, OverlayHost } from './view.ts';

/** Gives the whole terminal to one overlay, with no server behind it, until `use` is done. */
export async function withFullScreen<T>(config: Config, use: (host: OverlayHost) => Promise<T>): Promise<T> {
  const display = new Display();
  let overlay: Overlay | undefined;
  const redraw = (): void => {
    if (!overlay) return;
    const { size } = Display;
    const { lines, cursor = null } = overlay.draw(size, true);
    display.paint({ size, layers: [{ rect: { x: 0, y: 0, ...size }, rows: lines.map(rowOf) }], cursor });
  };
  const close = (): void => {
    overlay?.dispose();
    overlay = undefined;
  };
  display.setMouse(config.mouse ? 'buttons' : 'off');
  display.changes.add(redraw);
  display.exits.add(close);
  display.inputs.add((event) => {
    overlay?.input(event);
    redraw();
  });
  try {
    return await use({
      get appearance() {
        return config.theme === 'auto' ? display.appearance : config.theme;
      },
      openOverlay(create) {
        overlay = create({ redraw, close });
        redraw();
      },
    });
  } finally {
    display.close();
  }
}
