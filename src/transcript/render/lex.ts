import { Lexer, type Token, type TokensList } from 'marked';
import { MAX_DEPTH } from './limits.ts';

/** Every row of a table is filled out to its header's columns, so a short text can ask for millions of cells. */
const MAX_CELLS = 20_000;

/** Leaves as plain text what is nested too deeply, which would otherwise exhaust the stack. */
class BoundedLexer extends Lexer {
  private depth = 0;

  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): TokensList;
  override blockTokens(source: string, tokens: Token[] = [], clipped?: boolean): Token[] {
    return this.descend(source, tokens, () => super.blockTokens(source, tokens, clipped));
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    return this.descend(source, tokens, () => super.inlineTokens(source, tokens));
  }

  private descend(source: string, tokens: Token[], lex: () => Token[]): Token[] {
    if (this.depth > MAX_DEPTH) {
      tokens.push(plain(source));
      return tokens;
    }
    this.depth++;
    const result = lex();
    this.depth--;
    return result;
  }
}

function plain(text: string): Token {
  return { type: 'text', raw: text, text };
}

function mostCells(text: string): number {
  let cells = 0;
  let columns = 0;
  for (const line of text.split('\n')) {
    columns = line ? Math.max(columns, /^[\s>|:-]*$/.test(line) ? line.split('|').length - 1 : 0) : 0;
    cells += columns;
  }
  return cells;
}

export function lexMarkdown(text: string): Token[] {
  return mostCells(text) > MAX_CELLS ? [plain(text)] : new BoundedLexer().lex(text);
}
