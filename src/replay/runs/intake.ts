import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { RunError } from './errors.ts';
import { LINE_FEED } from './lines.ts';

/** Many times the longest line that Claude Code writes, and small enough to hold and send whole. */
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
const UTF8_BOM_BYTES = 3;

/** A log's own bytes, even those that are not text. Only a byte order mark, and the UTF-16 that it names, are undone. */
export async function* logBytes(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let lineBytes = 0;
  for await (const chunk of withoutByteOrderMark(source)) {
    const firstEnd = chunk.indexOf(LINE_FEED);
    if (lineBytes + (firstEnd < 0 ? chunk.length : firstEnd) > MAX_LINE_BYTES) {
      throw new RunError('line-too-long', `a line is longer than the limit of ${MAX_LINE_BYTES / 1024 / 1024} MiB`);
    }
    lineBytes = firstEnd < 0 ? lineBytes + chunk.length : chunk.length - chunk.lastIndexOf(LINE_FEED) - 1;
    if (chunk.length > 0) yield chunk;
  }
}

async function* withoutByteOrderMark(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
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
