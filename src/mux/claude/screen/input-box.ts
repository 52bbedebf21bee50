import { Attribute } from '../../screen/screen.ts';
import { isRule, runAt, type ScreenLine } from './lines.ts';

/** Where the person types into Claude Code. */
export interface InputBox {
  /** As drawn: a long paste is only a label. */
  readonly text: string;
  /** Whatever is submitted would run as a shell command. */
  readonly shell: boolean;
  /** Claude Code's one place for a draft that is set aside is taken. */
  readonly stashed: boolean;
  /** The line of the rule above it. */
  readonly top: number;
}

const PROMPT = /^[❯>!]( |$)/;
const PROMPT_WIDTH = 2;
/** Without colour, a hint in an empty box can be told only by its words. */
const HINT = /^(Try ".*|Press up to edit queued messages.*)$/;

export function findInputBox(lines: readonly ScreenLine[]): InputBox | null {
  const bottom = lines.findLastIndex((line) => line.text.startsWith('─') && isRule(line));
  const first = lines.findLastIndex((line, at) => at < bottom && /^\S/.test(line.text));
  const [rule, prompt] = [lines[first - 1], lines[first]];
  if (!rule || !prompt || !isRule(rule) || !PROMPT.test(prompt.text)) return null;
  const text = lines
    .slice(first, bottom)
    .map((line) => line.text.slice(PROMPT_WIDTH))
    .join('\n')
    .trim();
  // The hint's first letter is drawn as the cursor.
  const faint = ((runAt(prompt, PROMPT_WIDTH + 1)?.[4] ?? 0) & Attribute.dim) !== 0;
  return {
    text: faint || HINT.test(text) ? '' : text,
    shell: prompt.text.startsWith('!'),
    stashed: /\bstashed\b/.test(lines[first - 2]?.text ?? ''),
    top: first - 1,
  };
}
