/** The text as one word of a POSIX shell, with nothing in it expanded. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
