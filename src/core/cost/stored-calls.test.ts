import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PRICE_LIST } from "./own-prices.ts";
import { Prices } from "./prices.ts";
import { ALL_REPORTED, decodeCalls, encodeCalls } from "./stored-calls.ts";
import { vendorOf } from "./vendor.ts";

test("stored calls cost what the calls themselves do", async () => {
  const tokens = fc.integer({ min: 1, max: 400_000 });
  const call = fc.record({
    model: fc.constantFrom("claude-sonnet-4-5", "gpt-4o", "mine", "nobody-knows"),
    usage: fc.record({ inputTokens: tokens, outputTokens: tokens, cachedInputTokens: tokens }),
    cost: fc.constantFrom(undefined, undefined, 0, 0.5),
    cacheWriteTokens: fc.constantFrom(undefined, 300),
  });
  const prices = new Prices([{ model: "mine", input: 1, output: 2 }]);
  const at = Date.UTC(2026, 0, 1);
  await fc.assert(
    fc.asyncProperty(fc.array(call, { minLength: 1, maxLength: 3 }), async (calls) => {
      await prices.prepare(calls);
      const answer = { model: calls[0].model, provider: null, ...calls[0].usage, modelCalls: null };
      const modelCalls = encodeCalls(calls, answer);
      if (modelCalls === ALL_REPORTED) expect(calls.map(({ cost }) => cost)).toEqual(calls.map(() => 0.5));
      else expect(prices.ofCalls(decodeCalls({ ...answer, modelCalls }), at)).toEqual(prices.ofCalls(calls, at));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("PRICE_LIST names the installed list, so that an upgrade prices the past again", () => {
  const file = new URL("../../../node_modules/@pydantic/genai-prices/package.json", import.meta.url);
  expect(PRICE_LIST).toBe(JSON.parse(readFileSync(file, "utf8")).version);
});

test.for([
  ["https://api.openai.com/v1", "openai"],
  ["https://openrouter.ai/api/v1", "openrouter"],
  ["http://localhost:11434/v1", "ollama"],
  ["http://127.0.0.1:8000/v1", "Our vLLM"],
])("the provider at %s is priced as %s", ([baseUrl, vendor]) => {
  expect(vendorOf({ kind: "openai-compatible", baseUrl, name: "Our vLLM" })).toBe(vendor);
});
