import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { LINE_FEED } from '../../replay/runs/lines.ts';

/** Many times the longest line that Claude Code writes, and small enough to hold and send whole. */
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
const UTF8_BOM_BYTES = 3;

/**
 * A log's own bytes, even those that are not text: only a byte order mark, and the UTF-16 that it names, are undone.
 * Each piece ends with a line, so that an import which is cut short can be completed later.
 */
export async function* logBytes(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let unfinished: Uint8Array[] = [];
  let lineBytes = 0;
  for await (const chunk of withoutByteOrderMark(source)) {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    lineBytes += end === 0 ? chunk.length : chunk.indexOf(LINE_FEED);
    if (lineBytes > MAX_LINE_BYTES) throw new Error(`a line is over the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB`);
    if (end > 0) {
      yield Buffer.concat([...unfinished, chunk.subarray(0, end)]);
      unfinished = [];
      lineBytes = chunk.length - end;
    }
    unfinished.push(chunk.subarray(end));
  }
  if (lineBytes > 0) yield Buffer.concat(unfinished);
}

async function* withoutByteOrderMark(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let head: Buffer | null = Buffer.alloc(0);
  let utf16: InstanceType<typeof TextDecoder> | undefined;
  for await (let chunk of source) {
    if (head) {
      head = Buffer.concat([head, chunk]);
      if (head.length < UTF8_BOM_BYTES) continue;
      const encoding = getBOMEncoding(head);
      if (encoding && encoding !== 'utf-8') utf16 = new TextDecoder(encoding);
      chunk = head.subarray(encoding === 'utf-8' ? UTF8_BOM_BYTES : 0);
      head = null;
    }
    yield utf16 ? Buffer.from(utf16.decode(chunk, { stream: true })) : chunk;
  }
  yield head ?? Buffer.from(utf16?.decode() ?? '');
}
