import type { ChatItem } from '../../../transcript/items.ts';
import { MAX_DEPTH } from '../../../transcript/render/limits.ts';
import type { Line, Span, Style } from '../../../transcript/text/line.ts';
import { lineText } from '../../../transcript/text/spans.ts';

/** The query is plain text. Its case counts only if it has a capital. */
export function patternFor(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), query === query.toLowerCase() ? 'i' : '');
}

function holds(value: unknown, pattern: RegExp, depth = 0): boolean {
  if (typeof value === 'string') return pattern.test(value);
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return false;
  return Object.values(value).some((part) => holds(part, pattern, depth + 1));
}

/** The item and those of its subagents' items that hold a match, folded away or not. Nothing is rendered for it. */
export function itemsMatching(item: ChatItem, pattern: RegExp, depth = 0): ChatItem[] {
  if (item.kind === 'shell') return holds([item.text, item.output], pattern) ? [item] : [];
  if (item.kind !== 'tool') return pattern.test(item.text) ? [item] : [];
  const inside = depth < MAX_DEPTH ? item.items?.flatMap((child) => itemsMatching(child, pattern, depth + 1)) : [];
  const found = inside?.length || holds([item.name, item.input, item.result], pattern);
  return found ? [item, ...(inside ?? [])] : [];
}

export function withMatchesMarked(line: Line, pattern: RegExp, mark: Style): Line {
  const matches = [...lineText(line).matchAll(new RegExp(pattern, `${pattern.flags}g`))];
  if (matches.length === 0) return line;
  const edges = matches.flatMap((match) => [match.index, match.index + match[0].length]);
  const marked: Span[] = [];
  let [start, passed] = [0, 0];
  for (const { text, style } of line) {
    for (let from = 0; from < text.length; ) {
      while ((edges[passed] ?? Number.POSITIVE_INFINITY) <= start + from) passed++;
      const to = Math.min(text.length, (edges[passed] ?? Number.POSITIVE_INFINITY) - start);
      marked.push({ text: text.slice(from, to), style: passed % 2 === 1 ? mark : style });
      from = to;
    }
    start += text.length;
  }
  return marked;
}
