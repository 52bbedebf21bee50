// Terminal output that is meant to be costly: known kinds, and a seeded fuzzer. The tests and the `isolation` bench share it.
import fc from 'fast-check';

/** `setup` comes once and `unit` over and over, each time with `COUNTER` as a new number and `GLYPH` as a new character. */
export interface CostlyOutput {
  readonly setup?: string;
  readonly unit: string;
}

const COUNTER = '\ue000';
const GLYPH = '\ue001';
const [ESC, CSI, OSC, DCS, ST] = ['\x1b', '\x1b[', '\x1b]', '\x1bP', '\x1b\\'];
const MARK = '\u0301';
const link = (address: string, id = ''): string => `${OSC}8;${id};https://example.com/${address}${ST}`;
const NO_LINK = `${OSC}8;;${ST}`;

export const KNOWN_KINDS = {
  'a letter with 100,000 marks, repeated': { unit: `e${MARK.repeat(100_000)}${CSI}999b` },
  'the longest grapheme in every cell': { unit: `e${MARK.repeat(31)}${CSI}999b` },
  'every character of Unicode': { unit: GLYPH },
  'one link redrawn, then scrolled': { unit: `${`\r${link('a')}text${NO_LINK}`.repeat(100_000)}${'\n'.repeat(3000)}` },
  'a new long link in every cell': { unit: `${link(`${COUNTER}/${'a'.repeat(2000)}`, `id=${COUNTER}`)}x` },
  'one long link over cells of many colours': { setup: link('a'.repeat(2000)), unit: `${CSI}38;5;${COUNTER}mx` },
  'a new underline on every accented cell': { unit: `${CSI}4:3;58;5;${COUNTER}me${MARK}` },
  'scrolling and inserting 999 lines': { unit: `${CSI}999S${CSI}999L` },
  resets: { unit: `${ESC}c` },
  'switching screens': { unit: `${CSI}?1049h${CSI}?1049l` },
  'synchronised updates of a full screen': { unit: `${CSI}?2026h${CSI}3${COUNTER}m${ESC}#8${CSI}?2026l` },
  'a title that never ends': { setup: `${OSC}0;`, unit: 'title ' },
  'a request that never ends': { setup: `${DCS}$q`, unit: 'm' },
  'long titles, pushed': { unit: `${OSC}0;${COUNTER}${'t'.repeat(500_000)}${ST}${CSI}22t` },
  'the largest clipboard writes': { unit: `${OSC}52;c;${COUNTER}${'A'.repeat(1_000_000)}${ST}` },
  'status reports': { unit: `${OSC}7501;id=${COUNTER}:${'s'.repeat(5000)}${ST}` },
  'queries whose answers are never read': { unit: `${CSI}6n${CSI}c${OSC}4;${'1;?;'.repeat(50)}${ST}` },
} satisfies Record<string, CostlyOutput>;

const number = fc.constantFrom('', '0', '1', '2', '3', '4', '7', '22', '45', '999', '65535', '2147483648', COUNTER);
const mode = fc.constantFrom(1, 3, 4, 6, 7, 20, 25, 45, 47, 1047, 1048, 1049, 2026);
const joined = (...parts: fc.Arbitrary<string | number>[]): fc.Arbitrary<string> =>
  fc.tuple(...parts).map((values) => values.join(''));
const oneOf = fc.constantFrom;
const repeated = (part: fc.Arbitrary<string>, ...counts: number[]): fc.Arbitrary<string> =>
  fc.tuple(part, oneOf(...counts)).map(([text, count]) => text.repeat(count));
const character = oneOf('x', '語', '👩', '👩\u200d', '\ufe0f', '🇯', MARK, `e${MARK}`, GLYPH, ...'\r\n\t\b\x07\x0e\x7f');
const payload = repeated(oneOf('A', 'A\x01', '語', ';', '1;?;', '?', 'id=1:', COUNTER), 1, 500, 2000, 100_000);
const parameters = fc.oneof(number, joined(number, oneOf(';', ':'), number), repeated(joined(number, oneOf(';')), 100));
const finals = Array.from({ length: 63 }, (_, index) => String.fromCharCode(0x40 + index));
const sequence = fc.oneof(
  repeated(character, 1, 1, 40, 5000),
  joined(oneOf(CSI), parameters, oneOf(...'@bHIJKLMPrSTXZmt', ' @', ' A', "'}", "'~")),
  joined(oneOf(CSI), oneOf('', '?', '>', '<', '='), parameters, oneOf('', '', ' ', '$', '!', '"'), oneOf(...finals)),
  joined(oneOf(CSI, `${CSI}?`), mode, oneOf('h', 'l')),
  joined(oneOf(CSI), oneOf('4:', '38;5;', '48;5;', '58;5;', '4;58;2;1;2;'), number, oneOf('m')),
  joined(oneOf(ESC), oneOf(...'78DEHMc', '#8', '(0', '(B')),
  joined(
    oneOf(OSC),
    oneOf(0, 1, 2, 4, '8;', '8;id=1', 10, '52;c', 104, 1337, 7501),
    oneOf(';'),
    payload,
    oneOf(ST, ST, ''),
  ),
  joined(oneOf(`${DCS}$q`, `${DCS}q`, `${ESC}_`), payload, oneOf(ST, '')),
);
const sequences = (minLength: number): fc.Arbitrary<string> =>
  fc.array(sequence, { minLength, maxLength: 5 }).map((parts) => parts.join(''));

export function fuzzedOutput(seed: number, count: number): CostlyOutput[] {
  return fc.sample(fc.record({ setup: sequences(0), unit: sequences(1) }), { seed, numRuns: count, unbiased: true });
}

/** The setup, and whole units until there are this many characters. */
export function bytesOf({ setup = '', unit }: CostlyOutput, length: number): Buffer {
  let [counter, glyph] = [0, 0];
  const filled = (text: string): string =>
    text
      .replaceAll(COUNTER, () => String(counter++))
      .replaceAll(GLYPH, () => String.fromCodePoint(0xa0 + (glyph++ % 0x10ff00)));
  return Buffer.from(filled(setup + unit.repeat(Math.ceil(length / unit.length))));
}
