import { type Appearance, BOLD, themeFor } from '../../../../transcript/render/theme.ts';
import type { Line } from '../../../../transcript/text/line.ts';
import { lineWidth, span } from '../../../../transcript/text/spans.ts';
import type { Size } from '../../../screen/screen.ts';
import { type Hint, hintRows } from '../../../ui/hints.ts';
import type { Box } from '../../../ui/modals/boxes.ts';
import { FRAME_COLS } from '../../../ui/modals/modal.ts';
import { statusMark } from '../../../ui/status.ts';
import type { TextField } from '../../../ui/text-field/text-field.ts';
import type { Entry } from './entries.ts';
import type { Listing } from './listing.ts';
import { tally } from './rows.ts';

type Content = Pick<Box, 'draw' | 'mouse'>;

export interface Scene {
  readonly appearance: Appearance;
  readonly listing: Listing;
  readonly list: Content;
  readonly preview: (Content & { readonly entry: Entry }) | null;
  readonly buttons: readonly Hint[];
  /** While it is being typed in. */
  readonly filter: TextField | null;
  /** Why some of what is listed may be out of date. */
  readonly troubles: readonly string[];
}

/** From this width the preview goes beside the list, and below it in place of the list. */
const SIDE_BY_SIDE = 110;
const LIST_PERCENT = 55;
/** The corners and gaps around the two texts in a top border. */
const BORDER_COLS = 10;
const MAX_TROUBLES = 3;

export function isWide({ cols }: Size): boolean {
  return cols >= SIDE_BY_SIDE;
}

function listTitle({ listing, appearance }: Scene): Line {
  const { muted, accent } = themeFor(appearance);
  const place = listing.entries.length > 0 ? [span(` ${listing.index + 1}/${listing.entries.length}`, muted)] : [];
  return [span('Sessions', BOLD), ...place, ...(listing.filter ? [span(` /${listing.filter}`, accent)] : [])];
}

function troubleLines(troubles: readonly string[]): readonly string[] {
  if (troubles.length <= MAX_TROUBLES) return troubles;
  return [
    ...troubles.slice(0, MAX_TROUBLES - 1),
    `… and ${troubles.length - MAX_TROUBLES + 1} more: see cockpit host ls`,
  ];
}

export function dashboardBoxes(scene: Scene, size: Size): Box[] {
  const { appearance, listing, preview } = scene;
  const theme = themeFor(appearance);
  const buttons = hintRows(scene.buttons, size.cols - FRAME_COLS, theme);
  const notes = troubleLines(scene.troubles).map((text) => [span(text, theme.warning)]);
  const footerRows = notes.length + buttons.length + (scene.filter ? 1 : 0);
  const above = { top: 0, left: 0, right: 0, bottom: footerRows + 1 };
  const beside = preview !== null && isWide(size);
  const boxes: Box[] = [];
  if (beside || !preview) {
    const width = beside ? Math.floor((size.cols * LIST_PERCENT) / 100) : size.cols;
    const title = listTitle(scene);
    const corner = tally(listing.counts, width - lineWidth(title) - BORDER_COLS, appearance);
    boxes.push({
      ...scene.list,
      place: { ...above, width },
      border: true,
      title,
      ...(corner.length ? { corner } : {}),
    });
  }
  if (preview) {
    const { name, shown, status } = preview.entry;
    const { glyph, style } = statusMark(shown, theme);
    const place = { ...above, left: beside ? `${LIST_PERCENT}%-1` : 0 };
    boxes.push({
      ...preview,
      place,
      border: true,
      title: [span(name, BOLD)],
      corner: [span(`${glyph} ${status}`, style)],
    });
  }
  boxes.push({
    place: { left: 0, right: 0, bottom: 0, height: footerRows + 2 },
    border: true,
    margin: 1,
    draw: ({ cols }) => {
      const filter = scene.filter?.drawAfter([span('/ ', theme.accent)], cols) ?? { lines: [] };
      return { ...filter, lines: [...filter.lines, ...notes, ...buttons] };
    },
  });
  return boxes;
}
