import type { SearchHit } from '../../src/mux/protocol/api/search.ts';
import { hitLines } from '../../src/mux/ui/search-hit.ts';
import { toAnsi } from '../../src/transcript/render/ansi.ts';
import { themeFor } from '../../src/transcript/render/theme.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { lineText } from '../../src/transcript/text/spans.ts';
import { localTime, print, useColor } from './output.ts';

const MAX_WIDTH = 120;

/** On a terminal, as the finder lists it. Elsewhere, one line with tabs between its fields. */
export function hitPrinter(words: readonly string[]): (hit: SearchHit) => void {
  if (!process.stdout.isTTY) {
    return ({ at, session, conversation, cwd, kind, text }) =>
      print(
        [localTime(at), session ?? conversation, cwd, kind, text]
          .map((field) => printableLine(field.replace(/\s+/g, ' ')))
          .join('\t'),
      );
  }
  const width = Math.min(MAX_WIDTH, process.stdout.columns || MAX_WIDTH);
  return (hit) =>
    print(
      hitLines(hit, words, width, themeFor(undefined))
        .map((line) => (useColor() ? toAnsi(line) : lineText(line)))
        .join('\n'),
    );
}
