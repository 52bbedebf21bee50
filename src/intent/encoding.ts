import { createHash } from 'node:crypto';
import { Packr } from 'msgpackr';

// Plain MessagePack: with record structures, one value could not be read without those before it.
const packr = new Packr({ useRecords: false, copyBuffers: true, structuredClone: false });

export function encode(value: unknown): Uint8Array {
  // A copy, because the packer's result is a view that would keep its whole buffer alive.
  return new Uint8Array(packr.pack(value));
}

export function decode(bytes: Uint8Array): unknown {
  return packr.unpack(bytes);
}

/** 128 bits of SHA-256, in hex. */
export function hashOf(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest().toString('hex', 0, 16);
}
