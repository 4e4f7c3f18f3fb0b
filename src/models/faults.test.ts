import { expect, test } from "vitest";
import { faultOf } from "./faults.ts";

const NOW = Date.parse("2026-01-01T00:00:00Z");
const fault = (status, error, headers = {}) =>
  faultOf({ status, headers, text: JSON.stringify({ error }) }, ["sk-abcdefgh12345678"], NOW);

test.for([
  [429, { message: "Check your plan and billing details.", code: "insufficient_quota" }, "account"],
  [429, { message: "Check your plan and billing details.", status: "RESOURCE_EXHAUSTED" }, "rate_limit"],
  [429, { message: "Request too large for this model." }, "permanent"],
  [400, { message: "Your credit balance is too low." }, "account"],
  [400, { message: "API key not valid." }, "account"],
  [403, { message: "No.", code: "model_not_found" }, "permanent"],
  [400, { message: "You have reached your specified workspace API usage limits." }, "account"],
  [429, { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }, "account"],
  [429, { message: "No.", code: "project_spend_limit_exceeded" }, "account"],
  [400, { message: "Budget has been exceeded! Current cost: 11, Max budget: 10" }, "account"],
  [422, { message: "Over.", type: "budget_exceeded" }, "account"],
  [429, { message: "Your prepayment credits are depleted.", status: "RESOURCE_EXHAUSTED" }, "account"],
  [429, { message: "Your project has exceeded its monthly spending cap.", status: "RESOURCE_EXHAUSTED" }, "account"],
  [403, { message: "Budget limit exceeded", metadata: { limit_source: "openrouter_guardrail_budget" } }, "account"],
  [403, { message: "Request blocked: prompt injection patterns detected" }, "permanent"],
  [403, { message: "Your input was flagged.", metadata: { flagged_input: "I have insufficient funds" } }, "permanent"],
  [529, { message: "Overloaded" }, "outage"],
  [200, { message: "Upstream is busy.", code: 429 }, "rate_limit"],
])("%i %o is %s", ([status, error, kind]) => expect(fault(status, error).kind).toBe(kind));

test("a 402 means wait only with Retry-After", () => {
  expect(fault(402, {}, { "retry-after": "2" })).toMatchObject({ kind: "rate_limit", retryAfterMs: 2000 });
  expect(fault(402, {}).kind).toBe("account");
});

test("a request that is too long is no reason to drop the token limit", () => {
  expect(fault(400, { message: "max_tokens plus the prompt exceed the context length." }).parameter).toBeUndefined();
});

test("reads Retry-After in each form", () => {
  const waits = [
    { "retry-after": "2" },
    { "retry-after": "Thu, 01 Jan 2026 00:00:03 GMT" },
    { "retry-after-ms": "250" },
    { "retry-after": "soon" },
  ];
  expect(waits.map((headers) => fault(429, {}, headers).retryAfterMs)).toEqual([2000, 3000, 250, undefined]);
  expect(fault(429, { details: [{ retryDelay: "7s" }] }).retryAfterMs).toBe(7000);
});

test("quotes no key, whole, cut or masked", () => {
  const { message } = fault(401, { message: "Bad: sk-abcdefgh12345678, sk-abcdefg… or sk-ab****5678" });
  expect(message).toBe("The provider refused the key (HTTP 401): Bad: [key], [key] or [key]");
});
