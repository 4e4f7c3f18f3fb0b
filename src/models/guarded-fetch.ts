import { lookup } from "node:dns";
import * as http from "node:http";
import type { LookupFunction } from "node:net";
import { isLinkLocal, urlProblem } from "./addresses.ts";

const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const DEFAULT_TIMEOUT_MS = 30_000;
/** Under the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000;

export interface GuardedRequest {
  /** By default POST with a body, else GET. */
  method?: string;
  headers?: Readonly<Record<string, string>>;
  body?: string;
  /** For the whole exchange; by default 30 s. */
  timeoutMs?: number;
  /** By default 4 MB. */
  maxBytes?: number;
  signal?: AbortSignal;
}

export interface GuardedResponse {
  status: number;
  /** By their names in lower case. */
  headers: http.IncomingHttpHeaders;
  text: string;
}

/** Why a request got no response. `network` and `timeout` may pass; the others will not. */
export class FetchError extends Error {
  constructor(
    readonly kind: "refused" | "too_large" | "timeout" | "network",
    message: string,
  ) {
    super(message);
  }
}

/** The addresses that are checked are those that are connected to, so a name cannot change in between. */
export function refusingLinkLocal(resolve: LookupFunction): LookupFunction {
  return (host, options, done) =>
    resolve(host, options, (error, found, family) => {
      const addresses = Array.isArray(found) ? found.map(({ address }) => address) : [found];
      if (error || !addresses.some(isLinkLocal)) done(error, found, family);
      else done(new FetchError("refused", `${host} resolves to a link-local address`), found, family);
    });
}

const agentOptions = { keepAlive: true, timeout: IDLE_MS, lookup: refusingLinkLocal(lookup as LookupFunction) };
const plainAgent = new http.Agent(agentOptions);
let secureAgent: http.Agent | undefined;

/**
 * Calls a URL that a user gave. It refuses link-local addresses, also behind a name, follows no redirect, and limits
 * the reply's size and time. Any status resolves; all else throws a FetchError, or the signal's reason.
 */
export async function guardedFetch(url: string | URL, request: GuardedRequest = {}): Promise<GuardedResponse> {
  const { body, signal, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = MAX_REPLY_BYTES } = request;
  const problem = urlProblem(String(url));
  if (problem) throw new FetchError("refused", `the URL ${problem}`);
  const target = new URL(url);
  if (target.protocol === "https:") secureAgent ??= new (await import("node:https")).Agent(agentOptions);
  signal?.throwIfAborted();

  const outgoing = open(target, request);
  let timer: NodeJS.Timeout | undefined;
  let abort = (): void => {};
  try {
    return await new Promise<GuardedResponse>((resolve, reject) => {
      const fail = (error: unknown): void => {
        reject(error);
        outgoing.destroy();
      };
      const broke = (error: NodeJS.ErrnoException): void =>
        fail(error instanceof FetchError ? error : new FetchError("network", error.message || String(error.code)));
      abort = () => fail(signal?.reason);
      signal?.addEventListener("abort", abort);
      timer = setTimeout(() => fail(new FetchError("timeout", `no reply within ${timeoutMs / 1000} s`)), timeoutMs);
      outgoing.on("error", broke).on("response", (incoming) => {
        const chunks: Buffer[] = [];
        let size = 0;
        incoming.on("error", broke).on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size > maxBytes) fail(new FetchError("too_large", `the reply is larger than ${maxBytes} bytes`));
          else chunks.push(chunk);
        });
        incoming.on("end", () => {
          resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, text: String(Buffer.concat(chunks)) });
        });
      });
      outgoing.end(body);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function open(url: URL, { method, headers, body }: GuardedRequest): http.ClientRequest {
  try {
    return http.request(url, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { "user-agent": "marksheet", "accept-encoding": "identity", ...headers },
      agent: url.protocol === "https:" ? secureAgent : plainAgent,
    });
  } catch {
    throw new FetchError("refused", "a key or header holds a character that HTTP does not allow");
  }
}
