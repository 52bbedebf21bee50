import type { Style } from '../../../transcript/text/line.ts';
import type { Workspace } from '../workspace.ts';

export type Appearance = Workspace['appearance'];

export type Colors = Readonly<
  Record<'border' | 'quiet' | 'accent' | 'attention' | 'busy' | 'good' | 'bad' | 'selected', Style>
>;

/** From the fixed part of the 256-colour palette, since a terminal's own yellow or blue may not read on its background. */
export const COLORS: Readonly<Record<Appearance, Colors>> = {
  dark: {
    border: { fg: 240 },
    quiet: { fg: 246 },
    accent: { fg: 111 },
    attention: { fg: 215, bold: true },
    busy: { fg: 80 },
    good: { fg: 114 },
    bad: { fg: 204 },
    selected: { bg: 236 },
  },
  light: {
    border: { fg: 249 },
    quiet: { fg: 242 },
    accent: { fg: 26 },
    attention: { fg: 130, bold: true },
    busy: { fg: 30 },
    good: { fg: 28 },
    bad: { fg: 160 },
    selected: { bg: 254 },
  },
};
