import { isUtf8 } from "node:buffer";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { UserError } from "../core/errors.ts";

export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Chunks are cut to this size, which bounds the work between two batches. */
const CHUNK_BYTES = 256 * 1024;

/** The input ends early because its compression is damaged. What came before is good. */
export class DamagedInput extends Error {}

export const isGzip = (head: Buffer): boolean => head[0] === 0x1f && head[1] === 0x8b;

/** The input's bytes, inflated if they are gzipped, and as UTF-8 if they are UTF-16. */
export async function* plainBytes(input: ByteSource, maxBytes = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
  let [head, chunks] = await peek(input, 2);
  if (isGzip(head)) [head, chunks] = await peek(inflate(chunks), 2);
  const decoder = utf16DecoderFor(head);
  let total = 0;
  for await (const chunk of chunks) {
    total += chunk.length;
    if (total > maxBytes) {
      throw new UserError("too_large", `The input is larger than ${sizeText(maxBytes)}. Send it in parts.`);
    }
    for (let start = 0; start < chunk.length; start += CHUNK_BYTES) {
      const piece = Buffer.from(chunk.buffer, chunk.byteOffset + start, Math.min(CHUNK_BYTES, chunk.length - start));
      yield decoder ? Buffer.from(decoder.decode(piece, { stream: true })) : piece;
    }
  }
}

export function sizeText(bytes: number): string {
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`;
}

/** Told by the byte order mark, or else by the empty half of the first character. */
function utf16DecoderFor([first, second]: Buffer): InstanceType<typeof TextDecoder> | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder("utf-16le");
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? new TextDecoder("utf-16be") : undefined;
}

/** Text as UTF-8, where lines that are not are taken for Windows-1252. */
export async function* utf8Text(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
    // The last character may go on in the next chunk.
    const tail = Math.max(0, bytes.length - 3);
    const lead = bytes.subarray(tail).findLastIndex((byte) => byte < 0x80 || byte >= 0xc0);
    const end = lead >= 0 && (bytes[tail + lead] as number) >= 0xc0 ? tail + lead : bytes.length;
    rest = bytes.subarray(end);
    if (end > 0) yield asUtf8(bytes.subarray(0, end));
  }
  if (rest.length > 0) yield asUtf8(rest);
}

function asUtf8(bytes: Buffer): Buffer {
  if (isUtf8(bytes)) return bytes;
  const decoder = new TextDecoder("windows-1252");
  const text = bytes.toString("latin1").replace(/[^\n]+/g, (raw) => {
    const line = Buffer.from(raw, "latin1");
    const read = line.toString();
    if (isUtf8(line)) return read;
    // A line of UTF-8 with a damaged character still has more good ones than bad.
    const balance = read.replace(/[\p{ASCII}\ufffd]/gu, "").length - (read.split("\ufffd").length - 1);
    // Without `stream`, Node 20 decodes Latin-1 instead.
    return balance > 0 ? read : decoder.decode(line, { stream: true });
  });
  return Buffer.from(text);
}

/** At least the first `size` bytes, unless the input is shorter, and the whole input again. */
export async function peek(input: ByteSource, size: number): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const rest = (async function* () {
    for await (const chunk of input) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  })();
  const pieces: Buffer[] = [];
  for (let length = 0; length < size; ) {
    const next = await rest.next();
    if (next.done) break;
    pieces.push(next.value);
    length += next.value.length;
  }
  const head = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* rest;
    } finally {
      await rest.return();
    }
  }
  return [head, whole()];
}

async function* inflate(chunks: ByteSource): AsyncGenerator<Uint8Array> {
  // A failure at any stage is thrown by the loop below.
  const gunzip = pipeline(
    Readable.from(chunks, { objectMode: false }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    () => {},
  );
  try {
    yield* gunzip;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
    throw new DamagedInput("The gzip data is cut off or damaged, so nothing after this could be read.");
  }
}
