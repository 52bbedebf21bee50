import type { Theme } from '../../../transcript/render/theme.ts';
import type { Line } from '../../../transcript/text/line.ts';
import { lineWidth, span, spread } from '../../../transcript/text/spans.ts';
import { type Hint, hintBar } from '../hints.ts';
import type { Picture } from '../view.ts';
import type { Browser } from './browser.ts';
import type { Search } from './search.ts';

const PROMPT = ' / ';
/** The query keeps at least this many cells beside the hints. */
const QUERY_ROOM = 12;

export function searchBar(browser: Browser, search: Search, width: number, theme: Theme): Picture {
  const hint = (keys: string, meaning: string, key: string): Hint => [keys, meaning, () => browser.searchKey(key)];
  const steps = search.isTyping
    ? [hint('↑', 'older', 'Up'), hint('↓', 'newer', 'Down')]
    : [hint('n', 'older', 'n'), hint('N', 'newer', 'N')];
  const missing = search.pattern && !search.match;
  const close = hint('Esc', 'close', 'Escape');
  const verdict: Line = missing ? [span('no match ', theme.bad)] : [];
  const room = width - PROMPT.length - QUERY_ROOM - lineWidth(verdict);
  const hints = hintBar(search.match ? [...steps, close] : [close], room, theme);
  const right = [...verdict, ...(hints.length > 0 ? hints : [span(' ')])];
  const { lines, cursor } = search.field.draw(width - PROMPT.length - lineWidth(right), 1);
  return {
    lines: [spread([span(PROMPT, theme.accent), ...(lines[0] ?? [])], right, width)],
    cursor: search.isTyping ? { ...cursor, x: cursor.x + PROMPT.length } : null,
  };
}

export function browsingHints(browser: Browser): Hint[] {
  const { layouts, selection } = browser;
  const hint = (keys: string, meaning: string, key = keys): Hint => [keys, meaning, () => browser.key(key)];
  const item = selection.stop?.item;
  const folds = item && layouts.presenter.canFold(item);
  return [
    ...(folds ? [hint('⏎', layouts.isOpen(item) ? 'fold' : 'open', 'Enter')] : []),
    hint('y', 'copy'),
    hint('/', 'search'),
    hint('[', '↑prompt'),
    hint(']', '↓prompt'),
    hint('o', 'open all'),
    hint('g', 'top'),
  ];
}
