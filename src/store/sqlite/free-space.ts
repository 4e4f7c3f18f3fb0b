/* Reads the b-tree pages of https://www.sqlite.org/fileformat2.html, which is a stable format. */

/** The size of a page's header, by the page's first byte: interior and leaf pages, of an index and of a table. */
const HEADER_BYTES: Record<number, number | undefined> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const FREEBLOCK_HEADER_BYTES = 4;
const ZEROS = Buffer.alloc(65_536);

export type ByteRange = [start: number, end: number];

/** The ranges of a page that SQLite never reads: the gap before its cells, and the free blocks between them. */
function freeRanges(page: Buffer, pageCount: number): ByteRange[] {
  const headerBytes = HEADER_BYTES[page.readUInt8(0)];
  // Overflow and free-list pages start with a page number or zero, so a larger number proves that this is neither.
  if (!headerBytes || page.readUInt32BE(0) <= pageCount) return [];
  const cellsStart = page.readUInt16BE(5) || 65_536;
  const gap: ByteRange = [headerBytes + 2 * page.readUInt16BE(3), cellsStart];
  if (gap[0] > gap[1] || gap[1] > page.length) return [];
  const ranges = [gap];
  for (let at = page.readUInt16BE(1), floor = cellsStart; at !== 0; at = page.readUInt16BE(at)) {
    // A damaged page is left as it is, for the doctor to find.
    if (at < floor || at + FREEBLOCK_HEADER_BYTES > page.length) return [];
    floor = at + page.readUInt16BE(at + 2);
    if (floor < at + FREEBLOCK_HEADER_BYTES || floor > page.length) return [];
    ranges.push([at + FREEBLOCK_HEADER_BYTES, floor]);
  }
  return ranges;
}

/** The free ranges of a page that hold anything but zeros. `pageCount` is that of the whole file. */
export function leftovers(page: Buffer, pageCount: number): ByteRange[] {
  return freeRanges(page, pageCount).filter(([start, end]) => ZEROS.compare(page, start, end, 0, end - start) !== 0);
}
