export const NEWLINE = 0x0a;

/** The unread part of a stream, in one piece. */
export class ByteWindow {
  bytes: Buffer = Buffer.alloc(0);
  /** The line of the first unread byte. */
  line = 1;
  /** No more bytes will come. */
  ended = false;
  /** Free room right after `bytes`, so that a long record is not copied again for each chunk. */
  private room = 0;

  append(chunk: Buffer): void {
    const held = this.bytes;
    const length = held.length + chunk.length;
    if (held.length === 0) {
      this.bytes = chunk;
      this.room = 0;
      return;
    }
    if (chunk.length <= this.room) {
      this.bytes = Buffer.from(held.buffer, held.byteOffset, length);
      this.room -= chunk.length;
    } else {
      this.room = held.length;
      this.bytes = Buffer.allocUnsafe(length + this.room).subarray(0, length);
      held.copy(this.bytes);
    }
    chunk.copy(this.bytes, held.length);
  }

  /** Removes the first `count` bytes and returns them. */
  take(count: number): Buffer {
    const taken = this.bytes.subarray(0, count);
    this.bytes = this.bytes.subarray(count);
    for (let at = taken.indexOf(NEWLINE); at !== -1; at = taken.indexOf(NEWLINE, at + 1)) this.line += 1;
    return taken;
  }
}
