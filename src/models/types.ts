import type { ProviderKind } from "../core/judging/providers.ts";
import type { JsonSchema } from "../core/judging/reply-schema.ts";

/** A model at a provider. */
export interface Connection {
  /** By default `openai-compatible`. */
  kind?: ProviderKind;
  /** By default that of the kind's maker. */
  baseUrl?: string;
  apiKey?: string;
  model: string;
  /** Sent with every call, and kept out of error texts like the key. */
  headers?: Readonly<Record<string, string>>;
  /** Calls at a time, shared by all connections with this URL and key; by default 32. */
  concurrency?: number;
  /** For one call; by default 120 s. */
  timeoutMs?: number;
}

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** One request to a model. What is absent is left to the provider. */
export interface Call {
  messages: readonly ChatMessage[];
  temperature?: number;
  maxTokens?: number;
  schema?: JsonSchema;
}

export interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

/** Why a reply is not the model's whole answer. A `malformed` or `truncated` one may come out whole at another try. */
export interface Unusable {
  cause: "refused" | "filtered" | "malformed" | "truncated";
  /** A sentence for the user. It holds no key, but may quote the model. */
  message: string;
}

/** A model's reply to one request. */
export interface Completion {
  status: "ok";
  text: string;
  /** Where this is set, `text` must not be scored or read as a verdict. */
  unusable?: Unusable;
  toolCalls: { name: string; arguments: string }[];
  model: string;
  tokens: Tokens;
  /** The provider gave no usage, so `tokens` is worked out from the texts' lengths. */
  estimated: boolean;
  /** Of the call alone, with no waiting for its turn. */
  timeMs: number;
}

/** A judge's verdict. `raw` holds every reply in order, the one that was read last; `tokens` covers them all. */
export interface Judged<Reply> {
  status: "ok";
  reply: Reply;
  raw: string[];
  model: string;
  tokens: Tokens;
  timeMs: number;
}

export interface Failed {
  status: "failed";
  /** A sentence for the user. It holds no key, but may quote the provider. */
  error: string;
  raw: string[];
  model: string;
  tokens: Tokens;
}

/** Why a request got no reply. */
export interface Fault {
  status: "fault";
  /** `account` is a bad key or no credit. `rate_limit` and `outage` pass; `permanent` is about this request. */
  kind: "rate_limit" | "outage" | "account" | "permanent";
  message: string;
  retryAfterMs?: number;
  /** The parameter that the provider refused. */
  parameter?: keyof Downgrades;
  /** Set where the model failed part-way through its reply. Each further try is then paid for too. */
  tokens?: Tokens;
}

/** How many steps down each parameter's ladder a model needs; see `Protocol.steps`. */
export interface Downgrades {
  temperature: number;
  maxTokens: number;
  schema: number;
}

export const NO_DOWNGRADES: Downgrades = { temperature: 0, maxTokens: 0, schema: 0 };

export function failed(error: string, model: string): Failed {
  return { status: "failed", error, raw: [], model, tokens: { inputTokens: 0, outputTokens: 0 } };
}

export function totalTokens({ inputTokens, outputTokens }: Tokens): number {
  return inputTokens + outputTokens;
}
