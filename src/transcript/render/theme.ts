import type { Style } from '../text/line.ts';

export type Appearance = 'dark' | 'light';

/** Styles by what they mean. No meaning rests on a colour alone: a sign or a word always goes with it. */
export interface Theme {
  readonly accent: Style;
  /** Secondary text. */
  readonly muted: Style;
  /** Rules and borders. */
  readonly faint: Style;
  readonly good: Style;
  readonly bad: Style;
  readonly warning: Style;
  readonly code: Style;
  readonly keyword: Style;
  /** Backgrounds: behind a prompt, a block of code, and the two sides of a diff. */
  readonly prompt: Style;
  readonly block: Style;
  readonly added: Style;
  readonly removed: Style;
  /** The words of a line that differ from the line that it replaces. */
  readonly addedWord: Style;
  readonly removedWord: Style;
}

const THEMES: Readonly<Record<Appearance, Theme>> = {
  dark: {
    accent: { fg: 111 },
    muted: { fg: 246 },
    faint: { fg: 240 },
    good: { fg: 114 },
    bad: { fg: 210 },
    warning: { fg: 179 },
    code: { fg: 116 },
    keyword: { fg: 176 },
    prompt: { bg: '#2c313c' },
    block: { bg: '#23262d' },
    added: { bg: '#1b3626' },
    removed: { bg: '#432126' },
    addedWord: { bg: '#27613c', bold: true },
    removedWord: { bg: '#7a2f39', bold: true },
  },
  light: {
    accent: { fg: 26 },
    muted: { fg: 242 },
    faint: { fg: 249 },
    good: { fg: 28 },
    bad: { fg: 160 },
    warning: { fg: 130 },
    code: { fg: 30 },
    keyword: { fg: 91 },
    prompt: { bg: '#e6ebf5' },
    block: { bg: '#f3f4f6' },
    added: { bg: '#dcf5e2' },
    removed: { bg: '#fde4e4' },
    addedWord: { bg: '#a6e5b8', bold: true },
    removedWord: { bg: '#f8b4b4', bold: true },
  },
};

/** For a background that is not known: the terminal's own colours, and no backgrounds. */
const ANY_BACKGROUND: Theme = {
  accent: { fg: 4 },
  muted: { dim: true },
  faint: { dim: true },
  good: { fg: 2 },
  bad: { fg: 1 },
  warning: { fg: 3 },
  code: { fg: 6 },
  keyword: { fg: 5 },
  prompt: {},
  block: {},
  added: { fg: 2 },
  removed: { fg: 1 },
  addedWord: { bold: true },
  removedWord: { bold: true },
};

export const BOLD: Style = { bold: true };

export function themeFor(appearance: Appearance | undefined): Theme {
  return appearance ? THEMES[appearance] : ANY_BACKGROUND;
}
