import { crc32 } from 'node:zlib';

const CHECKSUM_BYTES = 4;

/** LevelDB does not check its tables as it reads them, so each value ends in a CRC-32 of its key and itself. */
export function withChecksum(key: string, value: Uint8Array): Uint8Array {
  const stored = Buffer.allocUnsafe(value.length + CHECKSUM_BYTES);
  stored.set(value);
  stored.writeUInt32BE(crc32(value, crc32(key)), value.length);
  return stored;
}

export function verified(key: string, stored: Uint8Array): Uint8Array {
  const value = stored.subarray(0, -CHECKSUM_BYTES);
  if (Buffer.compare(withChecksum(key, value), stored) !== 0) throw new Error('a record does not match its checksum');
  return value;
}
