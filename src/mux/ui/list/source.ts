import { textIn } from '../../../transcript/render/tools/call.ts';
import type { Stop } from './layouts.ts';

/** The text as it was written, not as it is drawn, and what to call it. */
export function sourceOf({ item, code }: Stop): readonly [text: string, what: string] {
  if (code) return [code.source, 'block'];
  if (item.kind !== 'tool') return [item.text, 'message'];
  const asked = textIn(item.input, 'command', 'plan', 'file_path', 'url', 'pattern', 'prompt');
  return [asked || item.text, 'call'];
}
