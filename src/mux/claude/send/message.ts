import { usageError } from '../../protocol/errors.ts';
import { squash } from '../screen/lines.ts';

/** Twice what fills the largest context window. */
export const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;

/** Escape sequences of the kinds that text copied from a terminal holds, then any other control character. */
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}+/gu;
/** Invisible characters that shape what they follow: joiners, variation selectors, and the tags of a region's flag. */
const SHAPING =
  /(?<=[^\p{ASCII}\s])(?:\p{Variation_Selector}\p{Join_Control}?|\p{Join_Control})|(?<=[\d#*])\ufe0f(?=\u20e3)|(?<=\u{1f3f4})[\u{e0061}-\u{e007a}]{5}\u{e007f}/uy;
/** What Claude Code draws in place of a long paste or an image's path. */
const PLACEHOLDER = /\[(?:Pastedtext|Image|\.\.\.Truncated)[^\]]*\]/;

/** Claude Code would remove the others itself, and leave the message unsent in its box. */
function shapingPart(_run: string, at: number, text: string): string {
  SHAPING.lastIndex = at;
  return SHAPING.exec(text)?.[0] ?? '';
}

/** Text in which nothing is hidden, and nothing can end a paste early or act as a key. */
function neutralised(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(CONTROLS, '').replace(INVISIBLE, shapingPart).toWellFormed();
}

/** Text as it is sent, which may be none. */
export function messageFrom(given: string): string {
  if (Buffer.byteLength(given) > MAX_MESSAGE_BYTES) {
    throw usageError('too-long', `the message is over ${MAX_MESSAGE_BYTES / 2 ** 20} MB; nothing was sent`);
  }
  return neutralised(given).trimEnd();
}

export function paste(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}

/** After a backslash Enter breaks the line, and after `@name` it may pick a suggestion. */
export function submittable(text: string): string {
  return /(\\|(^|\s)@\S*)$/.test(text.slice(-1000)) ? `${text} ` : text;
}

export function isCommand(text: string): boolean {
  return /^\/[\w:-]+(\s|$)/.test(text);
}

export function readsTheSame(one: string, other: string): boolean {
  return one.replace(INVISIBLE, '') === other.replace(INVISIBLE, '');
}

/** Whether what the input box shows can be this text and nothing else. */
export function showsOnly(shown: string, text: string): boolean {
  if (shown === '') return false;
  // A command is followed by a hint at its arguments.
  if (isCommand(text) && shown.split(/\s/, 1)[0] === text.split(/\s/, 1)[0]) return true;
  const whole = squash(text).normalize();
  return squash(shown)
    .normalize()
    .split(PLACEHOLDER)
    .every((part) => whole.includes(part));
}
