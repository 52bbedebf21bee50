import { usageError } from '../../protocol/errors.ts';
import { squash } from '../screen/lines.ts';

/** Twice what fills the largest context window. */
export const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;

/** Escape sequences of the kinds that text copied from a terminal holds, then any other control character. */
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** What Claude Code draws in place of a long paste or an image's path. */
const PLACEHOLDER = /\[(?:Pastedtext|Image|\.\.\.Truncated)[^\]]*\]/;

/** Text in which nothing can end a paste early or act as a key. */
function neutralised(text: string): string {
  return text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(CONTROLS, '')
    .toWellFormed();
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
