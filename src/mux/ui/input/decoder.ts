import type { InputEvent } from './events.ts';
import { keyEvent, Modifier, splitKey } from './keys.ts';
import { eventOfCsi, keyOfCharacter, keyOfSs3, mouseEvent } from './sequences.ts';

/** What the terminal says of itself, and what could not be taken from it. */
export type Report =
  | { readonly kind: 'focus'; readonly focused: boolean }
  | { readonly kind: 'foreground'; readonly rgb: number }
  | { readonly kind: 'background'; readonly rgb: number }
  | { readonly kind: 'scheme' }
  | { readonly kind: 'identity'; readonly identity: string }
  | { readonly kind: 'refused'; readonly reason: string };

const ESC = '\x1b';
const PASTE_END = '\x1b[201~';
/** A lone Esc waits this long for the rest of a sequence: below what a person notices. */
const ESCAPE_WAIT_MS = 30;
/** More than Esc is almost surely a sequence that the network has split. */
const SEQUENCE_WAIT_MS = 500;
const PASTE_WAIT_MS = 10_000;
export const MAX_PASTE_LENGTH = 4 * 1024 * 1024;

const CSI = /\x1b\[([0-?]{0,64})([ -/]{0,4})([@-~])/y;
const OLD_MOUSE = /\x1b\[M([ -~])([ -~])([ -~])/y;
const SS3 = /\x1bO([@-~])/y;
const OSC = /\x1b\](\d{1,4});([^\x07\x1b]{0,256})(?:\x07|\x1b\\)/y;
const UNFINISHED =
  /\x1b(?:\x1b?(?:\[[0-?]{0,64}[ -/]{0,4}|O)?|\[M[ -~]{0,2}|\](?:\d{0,4}|\d{1,4};[^\x07\x1b]{0,256}\x1b?))$/y;

/** Turns what a terminal sends into events, however it is split across reads. */
export class InputDecoder {
  private pending = '';
  private paste: { parts: string[]; length: number } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly onInput: (event: InputEvent) => void,
    private readonly onReport: (report: Report) => void,
  ) {}

  push(text: string): void {
    this.stop();
    this.decode(this.pending + text, false);
    if (!this.pending && !this.paste) return;
    const wait = this.paste ? PASTE_WAIT_MS : /^\x1b+$/.test(this.pending) ? ESCAPE_WAIT_MS : SEQUENCE_WAIT_MS;
    // On a busy machine the timer can be due while the rest lies unread, so reading gets one more turn.
    const timer = setTimeout(() => setImmediate(() => this.timer === timer && this.flush()), wait);
    this.timer = timer;
  }

  /** Takes what is pending for what it is. */
  flush(): void {
    this.stop();
    this.decode(this.pending, true);
    this.endPaste();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private decode(text: string, isFinal: boolean): void {
    this.pending = '';
    for (let at = 0; at < text.length; ) {
      if (this.paste) at = this.takePaste(text, at, isFinal);
      else if (text[at] !== ESC) at = this.takeCharacter(text, at, 0);
      else if (!isFinal && match(UNFINISHED, text, at)) {
        this.pending = text.slice(at);
        return;
      } else at = this.takeSequence(text, at);
    }
  }

  private takeCharacter(text: string, at: number, modifiers: number): number {
    const character = String.fromCodePoint(text.codePointAt(at) as number);
    this.onInput(keyOfCharacter(character, modifiers));
    return at + character.length;
  }

  private takeSequence(text: string, at: number): number {
    const mouse = match(OLD_MOUSE, text, at);
    const whole = mouse ?? match(CSI, text, at) ?? match(SS3, text, at) ?? match(OSC, text, at);
    if (whole) {
      const [code = 0, x = 0, y = 0] = mouse?.slice(1).map((byte) => byte.charCodeAt(0) - 32) ?? [];
      const event = mouse ? mouseEvent(code, x, y, false) : this.interpret(whole);
      if (event) this.onInput(event);
      return at + whole[0].length;
    }
    if (at + 1 < text.length && text[at + 1] !== ESC) return this.takeCharacter(text, at + 1, Modifier.alt);

    // Some terminals send Alt with an arrow as Esc and then the arrow.
    const arrow = match(/\x1b[[O]([A-D])/y, text, at + 1);
    const [key] = arrow ? splitKey(keyOfSs3(arrow[1] as string)?.name ?? '') : ['Escape'];
    this.onInput(keyEvent(key, arrow ? Modifier.alt : 0));
    return at + 1 + (arrow?.[0].length ?? 0);
  }

  private interpret([sequence, first = '', second = '', final = '']: RegExpExecArray): InputEvent | undefined {
    if (sequence[1] === 'O') return keyOfSs3(first);
    if (sequence[1] === ']') this.reportColor(first, second);
    else if (first === '200' && final === '~') this.paste = { parts: [], length: 0 };
    else if (first === '' && (final === 'I' || final === 'O')) this.onReport({ kind: 'focus', focused: final === 'I' });
    else if (first.startsWith('?997;')) this.onReport({ kind: 'scheme' });
    else if (first.startsWith('>') && final === 'c') this.onReport({ kind: 'identity', identity: first.slice(1) });
    else if (second === '') return eventOfCsi(first, final);
    return undefined;
  }

  private reportColor(slot: string, color: string): void {
    const channels = /^rgba?:([\da-f]{2})\w*\/([\da-f]{2})\w*\/([\da-f]{2})/i.exec(color)?.slice(1);
    if (!channels || (slot !== '10' && slot !== '11')) return;
    this.onReport({ kind: slot === '10' ? 'foreground' : 'background', rgb: Number.parseInt(channels.join(''), 16) });
  }

  private takePaste(text: string, at: number, isFinal: boolean): number {
    const end = text.indexOf(PASTE_END, at);
    const lastEscape = text.lastIndexOf(ESC);
    const mayEnd = !isFinal && lastEscape >= at && PASTE_END.startsWith(text.slice(lastEscape));
    const upTo = end >= 0 ? end : mayEnd ? lastEscape : text.length;
    if (this.paste) {
      this.paste.length += upTo - at;
      if (this.paste.length <= MAX_PASTE_LENGTH) this.paste.parts.push(text.slice(at, upTo));
    }
    if (end < 0) {
      this.pending = text.slice(upTo);
      return text.length;
    }
    this.endPaste();
    return end + PASTE_END.length;
  }

  private endPaste(): void {
    const { paste } = this;
    this.paste = undefined;
    if (!paste) return;
    if (paste.length <= MAX_PASTE_LENGTH) this.onInput({ type: 'paste', text: paste.parts.join('') });
    else this.onReport({ kind: 'refused', reason: `Nothing was pasted: the limit is ${MAX_PASTE_LENGTH} characters` });
  }
}

function match(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
