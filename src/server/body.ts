import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { messageOf, UserError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import type { Http } from "./route.ts";

/** Bodies held at once by requests in flight. Past it senders get 429, which keeps memory bounded under any load. */
const MAX_BYTES_IN_FLIGHT = 96 * 1024 * 1024;
/** What a request costs besides its body, so that a flood of small ones is bounded too. */
const REQUEST_OVERHEAD_BYTES = 32 * 1024;

let bytesInFlight = 0;

const tooLarge = (limit: number): UserError =>
  new UserError("too_large", `The body is over ${limit / 1024 / 1024} MiB once inflated. Send it in parts.`);

/** The request's body, inflated, and at most `limit` bytes long. */
export async function readBody(http: Http, limit: number): Promise<Buffer> {
  const { incoming, outgoing } = http.env;
  if (Number(incoming.headers["content-length"]) > limit) throw tooLarge(limit);
  const encoding = incoming.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding !== "identity" && encoding !== "gzip") {
    throw new UserError("unsupported_media_type", "Content-Encoding: only gzip is supported.");
  }

  let held = 0;
  let open = !outgoing.destroyed;
  outgoing.once("close", () => {
    open = false;
    bytesInFlight -= held;
  });
  const hold = (bytes: number): void => {
    if (!open) return;
    // A request that is alone always fits.
    if (bytesInFlight > held && bytesInFlight + bytes > MAX_BYTES_IN_FLIGHT) {
      throw new UserError("rate_limited", "The server is busy. Try again shortly.");
    }
    held += bytes;
    bytesInFlight += bytes;
  };
  hold(REQUEST_OVERHEAD_BYTES);

  const body = await new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      try {
        size += chunk.length;
        if (size > limit) throw tooLarge(limit);
        hold(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        incoming.off("data", take);
        chunks.length = 0;
        reject(error);
      }
    };
    const cutShort = (): void => reject(new UserError("invalid", "The body was cut short."));
    if (incoming.destroyed) cutShort();
    incoming.on("data", take).once("error", cutShort);
    incoming.once("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
  });
  if (encoding === "identity" || body.length === 0) return body;

  const inflated = await promisify(gunzip)(body, { maxOutputLength: limit }).catch((error: unknown) => {
    throw error instanceof RangeError
      ? tooLarge(limit)
      : new UserError("invalid", `The body is not gzip: ${messageOf(error)}.`);
  });
  hold(inflated.length);
  return inflated;
}

/** The body as JSON; undefined where there is none. */
export async function readJson(http: Http, limit: number = LIMITS.bodyBytes): Promise<unknown> {
  const text = new TextDecoder().decode(await readBody(http, limit));
  if (text.trim() === "") return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new UserError("invalid", `The body is not JSON: ${messageOf(error)}.`);
  }
  if (nestsDeeperThan(value, LIMITS.jsonDepth)) {
    throw new UserError("invalid", `The body nests more than ${LIMITS.jsonDepth} levels deep.`);
  }
  return value;
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1));
}
