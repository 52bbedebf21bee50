// LevelDB writes a checksum after each block of a table, but its binding never asks for them to be checked. A damaged
// block then drops records in silence, or fails an assertion that ends the process.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** All the tables of most stores. More would delay the start of a large one. */
const CHECKED_BYTES = 1024 * 1024;
const FOOTER_BYTES = 48;
const CHECKSUM_BYTES = 4;
/** A block's last byte says whether it is compressed: 0 or 1. */
const LAST_BLOCK_TYPE = 1;
/** CRC-32C, which zlib does not offer. */
const CASTAGNOLI = 0x82f63b78;
/** LevelDB stores a checksum rotated, and with this added. */
const MASK_DELTA = 0xa282ead8;

const CRC_OF_BYTE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CASTAGNOLI : 0);
  return crc;
});

/**
 * Checks the smallest tables of an open database, and names one that is damaged. `listing` is its `leveldb.sstables`,
 * which leaves out any table that is being written, or that a crash left half written.
 */
export function damagedTable(location: string, listing: string): string | undefined {
  const tables = [...listing.matchAll(/^ (\d+):(\d+)\[/gm)]
    .map(([, number = '', size]) => ({ name: `${number.padStart(6, '0')}.ldb`, size: Number(size) }))
    .sort((a, b) => a.size - b.size);
  let total = 0;
  return tables.find(({ name, size }) => {
    total += size;
    const table = total <= CHECKED_BYTES ? unlessCompacted(join(location, name)) : undefined;
    return table !== undefined && !isSound(table);
  })?.name;
}

/** A compaction may remove a table at any moment. */
function unlessCompacted(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Blocks lie end to end up to the footer, so each one ends where the checksum of its bytes so far comes next. */
function isSound(table: Buffer): boolean {
  const end = table.length - FOOTER_BYTES;
  let blockStart = 0;
  let crc = ~0;
  for (let at = 0; at < end; ) {
    const byte = table[at++] as number;
    crc = (crc >>> 8) ^ (CRC_OF_BYTE[(crc ^ byte) & 0xff] as number);
    if (byte > LAST_BLOCK_TYPE || masked(~crc) !== table.readInt32LE(at)) continue;
    at += CHECKSUM_BYTES;
    blockStart = at;
    crc = ~0;
  }
  return blockStart === end;
}

function masked(crc: number): number {
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) | 0;
}
