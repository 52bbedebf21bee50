import { Attribute, DEFAULT_COLOR } from '../../screen/screen.ts';
import { runAt, type ScreenLine } from './lines.ts';

export interface TabBar {
  /** One for each question; the review's tab is left out. */
  readonly tabs: readonly { readonly header: string; readonly answered: boolean }[];
  /** The number of tabs for the review. Null on a screen without attributes, which alone mark it. */
  readonly active: number | null;
}

const SINGLE = /^\s*(?:Ask ·|[☐☒]) ?(.*)$/;
const OPENING = /^\s*(Ask(?= {2}|$)|←)/;
/** Words with single spaces between them; two spaces part one tab from the next. */
const TAB = /\S+(?: \S+)*/g;
const REVIEW = /^(✔ )?Submit$/;

/** `lines` are the bar's own, of which there are several where it wraps. */
export function parseTabBar(lines: readonly ScreenLine[]): TabBar | null {
  const opening = lines[0]?.text ?? '';
  const single = SINGLE.exec(opening);
  if (single) return { tabs: [{ header: single[1] ?? '', answered: false }], active: 0 };
  if (!OPENING.test(opening)) return null;

  const found = lines
    .flatMap((line) => Array.from(line.text.matchAll(TAB), (match) => ({ text: match[0], line, at: match.index })))
    .slice(1)
    .filter(({ text }) => text !== '→');
  if (!REVIEW.test(found.at(-1)?.text ?? '')) return null;
  const active = found.findIndex(({ line, at }) => isMarked(line, at));
  const tabs = found.slice(0, -1).map(({ text }) => ({
    header: text.replace(/^[☐☒] | ✔$/g, ''),
    answered: /^☒ | ✔$/.test(text),
  }));
  return { tabs, active: active < 0 ? null : active };
}

/** Inverse now; a background colour in version 2.0. */
function isMarked(line: ScreenLine, at: number): boolean {
  const [, , , background = DEFAULT_COLOR, attributes = 0] = runAt(line, at) ?? [];
  return (attributes & Attribute.inverse) !== 0 || background !== DEFAULT_COLOR;
}
