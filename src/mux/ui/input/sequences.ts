import type { InputEvent, KeyEvent, MouseEvent } from './events.ts';
import { ALL_MODIFIERS, KEY_CODES, KEY_LETTERS, KEY_NUMBERS, keyEvent, Modifier } from './keys.ts';
import { latinKeyOf } from './layouts.ts';

function inverted(table: Readonly<Record<string, string | number>>): [string, string][] {
  return Object.entries(table).map(([key, value]) => [String(value), key]);
}

const BY_LETTER = new Map(inverted(KEY_LETTERS));
const BY_NUMBER = new Map([
  ...inverted(KEY_NUMBERS),
  // The Linux console's, screen's and rxvt's spellings.
  ...inverted({ Home: 1, End: 4, F1: 11, F2: 12, F3: 13, F4: 14 }),
  ...inverted({ Home: 7, End: 8 }),
]);
const FIRST_KEYPAD_CODE = 57399;
const KEYPAD = [
  ...'0123456789./*-+',
  'Enter',
  '=',
  ',',
  ...'Left Right Up Down PageUp PageDown Home End Insert Delete'.split(' '),
];
const BY_CODE = new Map([
  ...inverted(KEY_CODES),
  ['8', 'BSpace'],
  ...KEYPAD.map((key, index): [string, string] => [String(FIRST_KEYPAD_CODE + index), key]),
]);
/** Super, Hyper and Meta, which a hosted program has no portable way to hear of. */
const OTHER_MODIFIERS = 0b111000;
const KEY_RELEASE = '3';

/** The key that a single character stands for. */
export function keyOfCharacter(character: string, modifiers = 0): KeyEvent {
  const code = character.charCodeAt(0);
  const named = code !== 8 && code <= 127 && BY_CODE.get(String(code));
  if (named || code > 32) return keyEvent(named || character, modifiers);
  return keyEvent(code === 0 ? 'Space' : String.fromCharCode(code + 64).toLowerCase(), modifiers | Modifier.control);
}

export function keyOfSs3(letter: string): KeyEvent | undefined {
  const key = letter === 'M' ? 'Enter' : BY_LETTER.get(letter);
  return key ? keyEvent(key) : undefined;
}

/** The key or mouse event in a control sequence, if it holds one. */
export function eventOfCsi(params: string, final: string): InputEvent | undefined {
  if (params.startsWith('<')) {
    const [button = 0, x = 1, y = 1] = params.slice(1).split(';').map(Number);
    return final === 'M' || final === 'm' ? mouseEvent(button, x, y, final === 'm') : undefined;
  }
  if (!/^[\d;:]*$/.test(params)) return undefined;
  const [codes = [], [field = '1', action] = [], [other = ''] = []] = params.split(';').map((part) => part.split(':'));
  const held = Math.max(1, Number(field)) - 1;
  if (action === KEY_RELEASE || held & OTHER_MODIFIERS) return undefined;
  const modifiers = held & ALL_MODIFIERS;
  if (final === 'u') return keyOfCode(codes, modifiers);
  if (final === '~' && codes[0] === '27') return keyOfCode([other], modifiers);
  if (final === 'Z') return keyEvent('Tab', modifiers | Modifier.shift);
  const key = final === '~' ? BY_NUMBER.get(codes[0] ?? '') : BY_LETTER.get(final);
  return key ? keyEvent(key, modifiers) : undefined;
}

/** Kitty's `code:shifted:base`, where the last is the key's place in a US layout. Not every terminal gives it. */
function keyOfCode([code = '', shifted, base]: readonly string[], modifiers: number): KeyEvent | undefined {
  const named = BY_CODE.get(code);
  if (named) return keyEvent(named, modifiers);
  const isShifted = (modifiers & Modifier.shift) !== 0;
  const isShortcut = (modifiers & Modifier.control) !== 0 && Number(code) > 0x7f;
  const point = Number((isShortcut && base) || (isShifted && shifted) || code);
  // Kitty puts the keys that have no character in the private use area.
  if (!(point > 32 && point <= 0x10ffff) || (point >= 0xd800 && point <= 0xf8ff)) return undefined;
  const character = isShortcut ? latinKeyOf(String.fromCodePoint(point)) : String.fromCodePoint(point);
  return keyEvent(isShifted && /[a-z]/.test(character) ? character.toUpperCase() : character, modifiers);
}

export function mouseEvent(code: number, x: number, y: number, released: boolean): MouseEvent | undefined {
  const button = code & 3;
  const place = { type: 'mouse', button, modifiers: code & 28, x: x - 1, y: y - 1 } as const;
  if (!Number.isInteger(code + x + y) || code & 128 || (code & 64 && button > 1)) return undefined;
  if (code & 64) return { ...place, action: button === 0 ? 'wheel-up' : 'wheel-down' };
  if (code & 32) return { ...place, action: button === 3 ? 'move' : 'drag' };
  if (button === 3) return { ...place, button: 0, action: 'release' };
  return { ...place, action: released ? 'release' : 'press' };
}
