import { DEFAULT_BASE_URLS, DEFAULT_TIMEOUT_SECONDS, type ProviderKind } from "../core/judging/providers.ts";
import { urlProblem } from "./addresses.ts";
import { withoutSecrets } from "./faults.ts";
import { FetchError, type GuardedResponse, guardedFetch } from "./guarded-fetch.ts";
import { anthropic } from "./protocols/anthropic.ts";
import { google } from "./protocols/google.ts";
import { openai } from "./protocols/openai.ts";
import type { Protocol } from "./protocols/protocol.ts";
import type { Connection, Fault } from "./types.ts";

const PROTOCOLS: Record<ProviderKind, Protocol> = { "openai-compatible": openai, anthropic, google };
/** People paste the whole endpoint as often as its base. */
const ENDPOINT = /\/(chat\/completions|messages|models\/[^/]+:generateContent)$/;
/** Vertex AI has its version further up, and ends in the model's publisher. */
const VERSIONED = /\/(v\d+((alpha|beta)\d*)?|publishers\/google)$/;

export function protocolOf({ kind = "openai-compatible" }: Connection): Protocol {
  return PROTOCOLS[kind];
}

export function secretsOf({ apiKey, headers = {} }: Connection): string[] {
  return [...(apiKey ? [apiKey] : []), ...Object.values(headers)];
}

/** As the maker's SDK reads a base URL, except that a version which is there already is not added again. */
function rootOf({ pathname }: URL, { versionPath }: Protocol): string {
  const base = pathname.replace(/\/+$/, "");
  if (ENDPOINT.test(base)) return base.replace(ENDPOINT, "");
  return VERSIONED.test(base) ? base : base + versionPath;
}

/** One exchange with a provider: a POST where there is a body, else a GET. Throws only the signal's reason. */
export async function request(
  connection: Connection,
  path: string,
  { query = {}, body, signal }: { query?: Record<string, string>; body?: string; signal?: AbortSignal } = {},
): Promise<GuardedResponse | Fault> {
  const { kind = "openai-compatible", baseUrl = DEFAULT_BASE_URLS[kind], apiKey } = connection;
  const problem = urlProblem(baseUrl);
  if (problem) return { status: "fault", kind: "permanent", setup: true, message: `The base URL ${problem}.` };
  const protocol = protocolOf(connection);
  const url = new URL(baseUrl);
  url.pathname = rootOf(url, protocol) + path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const headers = { "content-type": "application/json", ...protocol.headers(apiKey, url), ...connection.headers };
  const { timeoutMs = DEFAULT_TIMEOUT_SECONDS * 1000 } = connection;
  try {
    return await guardedFetch(url, { headers, body, timeoutMs, signal });
  } catch (error) {
    if (!(error instanceof FetchError)) throw error;
    return {
      status: "fault",
      kind: error.kind === "network" || error.kind === "timeout" ? "outage" : "permanent",
      setup: error.kind === "refused",
      message: `The call to ${url.host} failed: ${withoutSecrets(error.message, secretsOf(connection))}.`,
    };
  }
}
