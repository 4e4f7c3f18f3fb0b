import { z } from "zod";
import { CONTEXT_TOKENS, EFFORTS, PROVIDER_KINDS } from "../core/judging/providers.ts";
import { count, name, page, pageQuery, time } from "./common.ts";
import { base } from "./edits.ts";
import { endpoint } from "./endpoint.ts";

export const MAX_CONCURRENCY = 256;
export const MAX_TIMEOUT_SECONDS = 900;

const MAX_HEADERS = 20;
const OWN_HEADER =
  /^(host|connection|content-(length|type|encoding)|transfer-encoding|accept-encoding|upgrade|expect)$/i;

const secret = z
  .string()
  .trim()
  .max(4000)
  .regex(/^[ -~]*$/, "must hold only printable ASCII characters");

const headers = z.record(z.string(), secret).check(({ value, issues }) => {
  const names = Object.keys(value);
  const refuse = (message: string): number => issues.push({ code: "custom", message, input: names });
  if (names.length > MAX_HEADERS) refuse(`may be at most ${MAX_HEADERS}`);
  if (names.some((name) => !/^[A-Za-z][\w.-]{0,99}$/.test(name))) {
    refuse("a name must be a letter and up to 99 more letters, digits, dots, hyphens or underscores");
  }
  const own = names.find((name) => OWN_HEADER.test(name));
  if (own) refuse(`${own} is set by Marksheet`);
});

const providerFields = z.strictObject({
  name,
  kind: z.enum(PROVIDER_KINDS),
  baseUrl: z.string().trim().min(1).max(2000).optional().describe("By default that of OpenAI, Anthropic or Google."),
  apiKey: secret
    .nullish()
    .describe("Never returned. Empty or null for none. A change of baseUrl or kind must give it again."),
  headers: headers
    .nullish()
    .describe(
      "Sent with every call; the values are never returned. They replace all stored ones, and move like apiKey.",
    ),
  defaultModel: name,
  reasoningEffort: z
    .enum(EFFORTS)
    .nullish()
    .describe("How long a reasoning model thinks as a judge; null for its default."),
  contextTokens: z
    .number()
    .int()
    .min(CONTEXT_TOKENS.min)
    .max(CONTEXT_TOKENS.max)
    .nullish()
    .describe("The most tokens that its models read; by default 64,000. What a judge is given is cut to fit."),
  concurrency: z.number().int().min(1).max(MAX_CONCURRENCY).optional().describe("Calls at a time; by default 32."),
  timeoutSeconds: z.number().min(0.1).max(MAX_TIMEOUT_SECONDS).optional().describe("For one call; by default 120."),
});
export type ProviderFields = z.output<typeof providerFields>;

const providerView = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(PROVIDER_KINDS),
  baseUrl: z.string(),
  hasKey: z.boolean(),
  headerNames: z.array(z.string()),
  defaultModel: z.string(),
  reasoningEffort: z.enum(EFFORTS).nullable(),
  contextTokens: count,
  concurrency: count,
  timeoutSeconds: z.number(),
  status: z
    .enum(["untested", "ready", "failing", "waiting", "paused"])
    .describe(
      "ready: a call has worked. failing: the last one did not. waiting: after a rate limit or an outage. paused: after a bad key, no credit or a spent limit.",
    ),
  reason: z.string().nullable().describe("Why it fails, waits or is paused."),
  retryAt: time.nullable().describe("When it is tried again."),
  createdAt: time,
});
export type ProviderView = z.output<typeof providerView>;

const testResult = z.object({ ok: z.boolean(), message: z.string(), model: z.string(), timeMs: z.number().nullable() });
export type ConnectionTest = z.output<typeof testResult>;

export const listProviders = endpoint({
  method: "GET",
  path: "/providers",
  summary: "List the model providers, in the order in which they are picked",
  access: "read",
  query: pageQuery,
  response: page(providerView),
});

export const createProvider = endpoint({
  method: "POST",
  path: "/providers",
  summary: "Add a model provider",
  access: "manage",
  body: providerFields,
  response: providerView,
  status: 201,
});

export const getProvider = endpoint({
  method: "GET",
  path: "/providers/{id}",
  summary: "Get a model provider",
  access: "read",
  response: providerView,
});

export const patchProvider = endpoint({
  method: "PATCH",
  path: "/providers/{id}",
  summary: "Change the fields that are given",
  access: "manage",
  body: providerFields.partial().extend({ base }),
  response: providerView,
});

export const deleteProvider = endpoint({
  method: "DELETE",
  path: "/providers/{id}",
  summary: "Delete a model provider",
  access: "manage",
});

export const testProvider = endpoint({
  method: "POST",
  path: "/providers/{id}/test",
  summary: "Make one small call to the default model; if it passes, a paused provider resumes",
  access: "manage",
  response: testResult,
});

export const testNewProvider = endpoint({
  method: "POST",
  path: "/providers/test",
  summary: "Test a provider's fields without saving them",
  access: "manage",
  body: providerFields.partial({ name: true }).extend({
    id: z.string().max(100).optional().describe("Use this provider's key, if its kind and URL are the same."),
  }),
  response: testResult,
});
