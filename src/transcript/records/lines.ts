import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** Five times the 12 MB that pasted images can make of a line, and far below what a string can hold. */
export const MAX_LINE_LENGTH = 64 * 1024 * 1024;
const BOM_BYTES = 3;

/** `text` is null for a line past the limit. */
export type OnLine = (text: string | null, line: number) => void;

/** Bytes in any chunks to numbered lines. It splits on LF alone, since U+2028 is legal inside a JSON string. */
export class LineSplitter {
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private head: Uint8Array = new Uint8Array();
  private unfinished: string | null = '';
  private line = 1;

  constructor(private readonly onLine: OnLine) {}

  write(bytes: Uint8Array): void {
    if (this.decoder) {
      this.split(this.decoder.decode(bytes, { stream: true }));
      return;
    }
    this.head = Buffer.concat([this.head, bytes]);
    if (this.head.length >= BOM_BYTES) this.begin();
  }

  /** Gives out a last line that has no line feed, if it is whole by `isWhole`. More bytes may follow. */
  settle(isWhole: (text: string) => boolean): void {
    if (this.unfinished && isWhole(this.unfinished)) this.giveOut();
  }

  /** `beforeLast` runs if the input does not end in a line feed. */
  end(beforeLast?: () => void): void {
    this.split((this.decoder ?? this.begin()).decode());
    if (this.unfinished === '') return;
    beforeLast?.();
    this.giveOut();
  }

  private begin(): InstanceType<typeof TextDecoder> {
    this.decoder = new TextDecoder(getBOMEncoding(this.head) ?? 'utf-8');
    this.write(this.head);
    this.head = new Uint8Array();
    return this.decoder;
  }

  private split(text: string): void {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.hold(text.slice(start, end));
      this.giveOut();
      this.line += 1;
      start = end + 1;
    }
    this.hold(text.slice(start));
  }

  private hold(text: string): void {
    if (this.unfinished === null) return;
    this.unfinished = this.unfinished.length + text.length > MAX_LINE_LENGTH ? null : this.unfinished + text;
  }

  private giveOut(): void {
    const text = this.unfinished;
    this.unfinished = '';
    this.onLine(text?.endsWith('\r') ? text.slice(0, -1) : text, this.line);
  }
}
