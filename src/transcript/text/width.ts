import stringWidth from 'string-width';

const PLAIN = /^[\x20-\x7e]*$/;
let segmenter: Intl.Segmenter | undefined;

/** Whether every code unit of the text is one printable cell. */
function isPlain(text: string): boolean {
  return PLAIN.test(text);
}

/** The cells that text takes. The emulator, the chat and the painter all measure with this. */
export function widthOf(text: string): number {
  return isPlain(text) ? text.length : stringWidth(text, { countAnsiEscapeCodes: true });
}

export function graphemesOf(text: string): string[] {
  if (isPlain(text)) return text.split('');
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}
