import type { Highlighter } from './context.ts';

/** The grammars take longer to load than all the rest of the chat, so they wait until they are asked for. */
export async function loadHighlighter(): Promise<Highlighter> {
  return (await import('./syntax.ts')).highlight;
}
