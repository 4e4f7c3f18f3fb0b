import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { UserError } from "../core/errors.ts";

export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Chunks are cut to this size, which bounds the work between two batches. */
const CHUNK_BYTES = 256 * 1024;

/** The input ends early because its compression is damaged. What came before is good. */
export class DamagedInput extends Error {}

/** The input's bytes, inflated if they are gzipped, and as UTF-8 if their byte order mark says UTF-16. */
export async function* plainBytes(input: ByteSource, maxBytes = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
  let [head, chunks] = await peek(input);
  if (head[0] === 0x1f && head[1] === 0x8b) [head, chunks] = await peek(inflate(chunks));
  const mark = head.length >= 2 ? head.readUInt16BE(0) : 0;
  const decoder =
    mark === 0xfffe || mark === 0xfeff ? new TextDecoder(mark === 0xfffe ? "utf-16le" : "utf-16be") : undefined;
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

/** The first two bytes, and the whole input again. */
async function peek(input: ByteSource): Promise<[Buffer, ByteSource]> {
  if (Array.isArray(input) && input[0]?.length >= 2) return [Buffer.from(input[0].subarray(0, 2)), input];
  const rest = (async function* () {
    yield* input;
  })();
  let head: Uint8Array = new Uint8Array();
  while (head.length < 2) {
    const next = await rest.next();
    if (next.done) break;
    head = head.length === 0 ? next.value : Buffer.concat([head, next.value]);
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    try {
      yield head;
      yield* rest;
    } finally {
      await rest.return();
    }
  }
  return [Buffer.from(head.subarray(0, 2)), whole()];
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
