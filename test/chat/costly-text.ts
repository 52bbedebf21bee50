// Text that is meant to be costly to draw: known kinds, and a seeded fuzzer. The tests and the `render` bench share it.
import fc from 'fast-check';
import type { ChatItem } from '../../src/transcript/items.ts';
import { call, said } from './samples.ts';

/** `unit` is repeated between the other two. */
export interface CostlyText {
  readonly place: keyof typeof PLACES;
  readonly before?: string;
  readonly unit: string;
  readonly after?: string;
}

/** Each way that a text reaches the screen. */
const PLACES = {
  reply: (text) => said('assistant', text),
  prompt: (text) => said('user', text),
  command: (text) => call('Bash', { command: text }, { text }),
  edit: (text) => call('Edit', { file_path: 'a.ts', old_string: text, new_string: `a\n${text.slice(1)}` }),
  input: (text) => call('mcp__a__b', { text }, { text, isError: true }),
} satisfies Record<string, (text: string) => ChatItem>;

export function itemOf({ place, before = '', unit, after = '' }: CostlyText, length: number): ChatItem {
  const room = length - before.length - after.length;
  return PLACES[place](before + unit.repeat(Math.floor(room / unit.length)) + after);
}

export const KNOWN_KINDS = {
  globs: { place: 'reply', unit: '**/*.ts ' },
  'emphasis that is never closed': { place: 'reply', unit: '*a _b ~~c ', after: 'd* e_ f~~' },
  'emphasis in a table': { place: 'reply', before: 'a|b\n-|-\n', unit: 'a;*' },
  'addresses among underscores': { place: 'reply', unit: '_http://', after: '?1' },
  'comments that are never closed': { place: 'reply', before: 'a ', unit: '<!--_</' },
  'a list item of many lines in a quote': { place: 'reply', before: '> - ', unit: '---}\n' },
  'one word of code': { place: 'reply', before: '```csharp\n', unit: 'a' },
  'dashes in a settings file': { place: 'reply', before: '```ini\n_', unit: '-' },
  'one endless grapheme': { place: 'prompt', before: 'e', unit: '\u0301' },
  'emoji between letters': { place: 'reply', unit: '👩\u200da🇯' },
  'an endless escape sequence': { place: 'prompt', before: '\x1b', unit: ';#' },
  'an endless size of output': { place: 'command', before: 'Output too large (', unit: '1' },
} satisfies Record<string, CostlyText>;

const LANGUAGES =
  'bash c cpp csharp css diff go graphql ini java js json kotlin less lua makefile markdown objectivec perl php python r ruby rust scss shell sql swift ts vbnet wasm xml yaml';
const MARKS = [
  ...'*_~`[]()<>!\\|&#@:/.-=+"\'{};,$%?a1語 \t\n',
  ...[
    '**',
    '__',
    '~~',
    '```',
    '\n\n',
    '  ',
    '    ',
    '> ',
    '- ',
    '1. ',
    '# ',
    '[ ] ',
    '[a]',
    '](',
    '[a]: b',
    '|-',
    '---',
  ],
  ...['<a ', '<!--', '</', '&#1;', 'http://', 'www.', 'a@b.c', 'word ', 'a', 'a', ' ', ' ', '\n', '\n'],
  ...['\u0301', '\u200b', '👩\u200d', '🇯', '\x1b', '\x1b]', '\x1b[', '\r'],
];
const marks = (minLength: number, maxLength: number): fc.Arbitrary<string> =>
  fc.string({ unit: fc.constantFrom(...MARKS), minLength, maxLength });
const text = { before: marks(0, 2), unit: marks(1, 4), after: marks(0, 2) };
const reply = fc.constant('reply' as const);
const fence = fc
  .tuple(fc.constantFrom(...LANGUAGES.split(' ')), text.before)
  .map(([name, rest]) => `\`\`\`${name}\n${rest}`);
const costlyText = fc.oneof(
  { weight: 5, arbitrary: fc.record({ ...text, place: reply }) },
  {
    weight: 1,
    arbitrary: fc.record({ ...text, place: reply, before: fc.constantFrom('a|b\n-|-\n', '> - ', '- a\n') }),
  },
  { weight: 2, arbitrary: fc.record({ ...text, place: reply, before: fence }) },
  { weight: 2, arbitrary: fc.record({ ...text, place: fc.constantFrom('prompt', 'command', 'edit', 'input') }) },
);

export function fuzzedText(seed: number, count: number): CostlyText[] {
  return fc.sample(costlyText, { seed, numRuns: count, unbiased: true });
}
