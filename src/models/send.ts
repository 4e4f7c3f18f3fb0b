import { z } from "zod";
import { tryParseJson } from "../core/json.ts";
import { DEFAULT_BASE_URLS, DEFAULT_TIMEOUT_SECONDS, type ProviderKind } from "../core/judging/providers.ts";
import { tokensIn } from "../core/judging/tokens.ts";
import { urlProblem } from "./addresses.ts";
import { faultOf, withoutSecrets } from "./faults.ts";
import { FetchError, type GuardedResponse, guardedFetch } from "./guarded-fetch.ts";
import { anthropic } from "./protocols/anthropic.ts";
import { google } from "./protocols/google.ts";
import { openai } from "./protocols/openai.ts";
import type { Protocol, ProtocolReply } from "./protocols/protocol.ts";
import type { Call, Completion, Connection, Downgrades, Fault, Unusable } from "./types.ts";

const PROTOCOLS: Record<ProviderKind, Protocol> = { "openai-compatible": openai, anthropic, google };
const LIST_TIMEOUT_MS = 5000;

/**
 * Sends one call. A parameter that the provider refuses is downgraded and the call repeated; `downgrades` then tells
 * what worked, for the caller to remember. Throws only the signal's reason.
 */
export async function send(
  connection: Connection,
  call: Call,
  known: Downgrades,
  signal?: AbortSignal,
): Promise<(Completion & { downgrades: Downgrades }) | Fault> {
  const protocol = protocolOf(connection);
  for (let downgrades = known; ; ) {
    const body = JSON.stringify(protocol.body(connection.model, call, downgrades));
    const started = performance.now();
    const response = await request(connection, protocol.path(connection.model), body, signal);
    const timeMs = performance.now() - started;
    if (response.status === "fault") return response;

    const reply = response.status < 300 ? protocol.read(tryParseJson(response.text)) : undefined;
    if (reply) {
      const { usage, stopped, error, ...rest } = reply;
      const tokens = {
        inputTokens: usage.inputTokens || inputTokensOf(call),
        outputTokens: usage.outputTokens || tokensIn(reply.text),
      };
      const secrets = secretsOf(connection);
      if (error) return { ...faultOf({ ...response, text: JSON.stringify({ error }) }, secrets, Date.now()), tokens };
      const { model } = connection;
      const unusable = stopped && unusableOf(stopped, secrets);
      return { status: "ok", ...rest, unusable, model, tokens, estimated: !usage.inputTokens, timeMs, downgrades };
    }
    const fault = faultOf(response, secretsOf(connection), Date.now());
    const { parameter } = fault;
    if (!parameter || call[parameter] === undefined || downgrades[parameter] >= protocol.steps[parameter]) return fault;
    downgrades = { ...downgrades, [parameter]: downgrades[parameter] + 1 };
  }
}

const UNUSABLE: Record<Unusable["cause"], string> = {
  refused: "The model refused to reply",
  filtered: "The provider's content filter blocked the reply",
  malformed: "The provider could not give a well-formed reply",
  truncated: "The reply was cut off at its limit of tokens",
};

function unusableOf({ cause, detail }: NonNullable<ProtocolReply["stopped"]>, secrets: readonly string[]): Unusable {
  return { cause, message: `${UNUSABLE[cause]}${detail ? ` (${withoutSecrets(detail, secrets)})` : ""}.` };
}

export function inputTokensOf(call: Call): number {
  return call.messages.reduce((total, { content }) => total + tokensIn(content) + 4, 0);
}

const modelList = z.object({
  data: z.array(z.object({ id: z.string() })).default([]),
  models: z.array(z.object({ name: z.string() })).default([]),
});

/** The models that a provider says it serves; none if it does not say. */
export async function listModels(connection: Connection): Promise<string[]> {
  const response = await request({ ...connection, timeoutMs: LIST_TIMEOUT_MS }, "/models");
  if (response.status !== 200) return [];
  const { data = [], models = [] } = modelList.safeParse(tryParseJson(response.text)).data ?? {};
  return [...data.map(({ id }) => id), ...models.map(({ name }) => name.replace(/^models\//, ""))];
}

async function request(
  connection: Connection,
  path: string,
  body?: string,
  signal?: AbortSignal,
): Promise<GuardedResponse | Fault> {
  const { kind = "openai-compatible", baseUrl = DEFAULT_BASE_URLS[kind], apiKey } = connection;
  const problem = urlProblem(baseUrl);
  if (problem) return { status: "fault", kind: "permanent", message: `The base URL ${problem}.` };
  const protocol = protocolOf(connection);
  const url = new URL(baseUrl);
  // People paste the whole endpoint as often as its base.
  const base = url.pathname.replace(/\/$/, "").replace(/\/(chat\/completions|messages)$/, "");
  url.pathname = (base || protocol.versionPath) + path;
  const headers = { "content-type": "application/json", ...protocol.headers(apiKey, url), ...connection.headers };
  const { timeoutMs = DEFAULT_TIMEOUT_SECONDS * 1000 } = connection;
  try {
    return await guardedFetch(url, { headers, body, timeoutMs, signal });
  } catch (error) {
    if (!(error instanceof FetchError)) throw error;
    return {
      status: "fault",
      kind: error.kind === "network" || error.kind === "timeout" ? "outage" : "permanent",
      message: `The call to ${url.host} failed: ${withoutSecrets(error.message, secretsOf(connection))}.`,
    };
  }
}

function protocolOf({ kind = "openai-compatible" }: Connection): Protocol {
  return PROTOCOLS[kind];
}

function secretsOf({ apiKey, headers = {} }: Connection): string[] {
  return [...(apiKey ? [apiKey] : []), ...Object.values(headers)];
}
