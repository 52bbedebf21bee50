// Reads a menu of any kind, numbered or not, by its shape alone: a title under a rule, some text, and rows beside a cursor.
import type { ScreenMenu } from '../../protocol/api/agents.ts';
import { indentOf, isRule, type ScreenLine } from './lines.ts';

export interface ShownMenu extends ScreenMenu {
  readonly cursor: number;
  /** What stands under the rows, which names the keys. */
  readonly footer: string;
}

const POINTED = /^( +)❯ +(?=\S)/;
/** The cursor or a sign of more rows, and then any number. */
const LEAD = /^ *[❯↑↓]? *(?:\d+\. +)?/;
const NUMBERED = /^ *[❯↑↓]? *\d+\. /;
const MORE = /^ *[↑↓]|\d+ more\b/;
/** A row may stop this far short of the right edge. */
const RIGHT_MARGIN = 4;

/** Null unless the screen shows at least two rows to choose from. */
export function readAnyMenu(all: readonly ScreenLine[], cols: number): ShownMenu | null {
  const lines = all.slice(all.findLastIndex((line) => isRule(line) && indentOf(line) === 0) + 1);
  const pointed = lines.findLastIndex(({ text }) => POINTED.test(text));
  const column = POINTED.exec(lines[pointed]?.text ?? '')?.[0].length;
  if (column === undefined) return null;
  const belongs = (at: number): boolean => {
    const line = lines[at];
    return line !== undefined && (at === pointed || indentOf(line) >= column || /^ *[↑↓] +\S/.test(line.text));
  };
  let [start, end] = [pointed, pointed + 1];
  while (belongs(start - 1)) start--;
  while (belongs(end)) end++;

  const isNumbered = NUMBERED.test(lines[pointed]?.text ?? '');
  const rows: string[][] = [];
  let cursor = 0;
  for (let at = start; at < end; at++) {
    const [text = '', above = ''] = [lines[at]?.text, lines[at - 1]?.text];
    const words = text.replace(LEAD, '');
    // With no numbers, only a line that is too full for the next word tells of a row that goes on.
    const wraps = above.length + 1 + (words.split(' ', 1)[0]?.length ?? 0) > cols - RIGHT_MARGIN;
    const startsRow =
      at === pointed ||
      (isNumbered ? NUMBERED.test(text) : text.length - words.length === column && !(wraps && at > start));
    if (at === pointed) cursor = rows.length;
    if (startsRow) rows.push([words]);
    else if (!MORE.test(text))
      rows.at(-1)?.push(text.length - words.length > column && !isNumbered ? `  ${words}` : words);
  }
  const [title = '', ...text] = lines
    .slice(0, start)
    .map((line) => line.text.trim())
    .filter((words) => /[^\s╌─]/.test(words));
  if (rows.length < 2 || !title) return null;
  return {
    title,
    text: text.join('\n'),
    options: rows.map(optionOf),
    hasMore: lines.slice(start, end + 1).some((line) => MORE.test(line.text) && !line.text.includes('/')),
    cursor,
    footer: lines
      .slice(end)
      .map((line) => line.text.trim())
      .join(' ')
      .trim(),
  };
}

/** Two spaces part a label from its description. */
function optionOf(lines: readonly string[]): ScreenMenu['options'][number] {
  const [label = '', ...description] = lines.join(' ').split(/ {2,}/);
  return { label, description: description.join(' ') };
}
