/** What real providers and gateways do, as their docs describe it, played by servers on loopback. */
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { judge } from "../../src/models/client.ts";
import { listModels } from "../../src/models/list-models.ts";
import { KINDS, startModel, verdict } from "../support/scripted-model.ts";

const request = { instructions: "Grade it in JSON.", prompt: "An answer.", reply: z.object({ score: z.number() }) };
const choice = (fields) => ({ body: { choices: [{ message: { content: verdict(1) }, ...fields }] } });

/** The model gives these replies in order, and the last for ever. */
async function play(replies, more, asked = request) {
  const model = await startModel(({ index }) => replies[index] ?? replies.at(-1));
  return { calls: model.calls, result: await judge(model.connection(more), asked) };
}

describe.concurrent("a reply inside a 200", () => {
  test.for([
    ["openai-compatible", choice({ message: { content: null, refusal: "I cannot help." } }), /refused.*I cannot help/],
    ["openai-compatible", choice({ message: undefined, finish_reason: "content_filter" }), /content filter/],
    ["openai-compatible", choice({ error: { code: 400, message: "Odd input." } }), /Odd input/],
    ["anthropic", { body: { content: [{ type: "text", text: verdict(5) }], stop_reason: "refusal" } }, /refused/],
    ["google", { body: { promptFeedback: { blockReason: "BLOCKLIST" } } }, /content filter.*BLOCKLIST/],
    ["google", { body: { candidates: [{ finishReason: "RECITATION" }] } }, /content filter.*RECITATION/],
  ])("from %s fails at once, with its cause (%#)", async ([kind, reply, cause]) => {
    const { result, calls } = await play([reply], { kind });
    expect(result).toMatchObject({ status: "failed", error: expect.stringMatching(cause) });
    expect(calls).toHaveLength(1);
  });

  test.for([
    ["anthropic", { body: { content: [], stop_reason: "schema_enforcement_failed" } }, /schema_enforcement_failed/],
    ["google", { body: { candidates: [{ finishReason: "OTHER" }] } }, /OTHER/],
    ["openai-compatible", choice({ finish_reason: "error", error: { code: 502, message: "Gone." } }), /502.*Gone/],
  ])("from %s is asked for again, and then names its cause", async ([kind, reply, cause]) => {
    expect((await play([reply, verdict(4)], { kind })).result.reply).toEqual({ score: 4 });
    expect((await play([reply], { kind })).result.error).toMatch(cause);
  });
});

describe.concurrent("a prompt beyond the model's context", () => {
  const long = (text, times) => ({ ...request, prompt: text.repeat(times) });
  const english = long("The parcel has not arrived yet. ", 700);
  const counting = (input) => [{ text: verdict(5), usage: { input, output: 20 } }];

  test("is a failure that names the settings, and is not paid for again", async () => {
    const { result, calls } = await play(counting(2050), {}, english);
    expect(result.error).toMatch(/only 2,050 of at least 4,9\d\d tokens.*OLLAMA_CONTEXT_LENGTH.*contextTokens/);
    expect([calls.length, result.tokens.inputTokens]).toEqual([1, 2050]);
  });

  test("is not sent where the context is known", async () => {
    const { result, calls } = await play([verdict(5)], { contextTokens: 4096 }, english);
    expect([result.error, calls.length]).toEqual([expect.stringContaining("contextTokens is 4,096"), 0]);
    expect((await play([verdict(5)], { contextTokens: 8192 }, english)).result.status).toBe("ok");
  });

  test.for([
    ["English", english, 4950],
    ["Russian", long("Посылка ещё не пришла. ", 900), 6300],
    ["Chinese", long("包裹还没有到，请帮我查询。", 900), 7200],
    ["padding", long(`a${" ".repeat(60)}${"-".repeat(60)}\n`, 180), 720],
    ["a server that counts only what it had not cached", english, 12],
  ])("is not seen in an honest count: %s", async ([, asked, input]) => {
    expect((await play(counting(input), {}, asked)).result.status).toBe("ok");
  });
});

describe.concurrent.for(KINDS)("a reasoning model of the kind %s", (kind) => {
  test("is given the room that it needed before, and one that only rambles is not", async () => {
    const cutOff = { text: "", finish: "length" };
    const model = await startModel((call) => (call.model === "thinks" && call.maxTokens > 2000 ? verdict(4) : cutOff));
    for (const name of ["thinks", "thinks", "rambles", "rambles"]) {
      await judge(model.connection({ kind, model: name }), request);
    }
    const rooms = model.calls.map(({ maxTokens }) => maxTokens);
    expect(rooms).toEqual([1024, 4096, 4096, 1024, 4096, 16_384, 1024, 4096, 16_384]);
  });

  test("is sent the effort in its own words, and no more once it refuses", async () => {
    const effortIn = ({ body }) =>
      body.reasoning_effort ?? body.output_config?.effort ?? body.generationConfig?.thinkingConfig;
    const error = {
      "openai-compatible": "Unrecognized request argument supplied: reasoning_effort",
      anthropic: "output_config.effort: This model does not support the effort parameter.",
      google: "Thinking level is not supported for this model.",
    }[kind];
    const model = await startModel((call) => (effortIn(call) ? { status: 400, error } : verdict(4)));
    const connection = model.connection({ kind, effort: "low" });
    await judge(connection, request);
    await judge(connection, request);
    const tried = kind === "google" ? [{ thinkingLevel: "LOW" }, { thinkingBudget: 1024 }] : ["low"];
    expect(model.calls.map(effortIn)).toEqual([...tried, undefined, undefined]);
    expect(JSON.stringify(model.calls.at(-1).body)).toMatch(/json_schema|responseJsonSchema/);
  });
});

test.concurrent.for([
  ["google", "gemini-3-pro-preview", undefined],
  ["google", "gemini-flash-latest", undefined],
  ["openai-compatible", "google/gemini-3.1-flash", undefined],
  ["google", "gemini-2.5-flash", 0],
  ["google", "gemini-1.5-pro-latest", 0],
])("%s sends %s the temperature %s", async ([kind, model, temperature]) => {
  expect((await play([verdict(4)], { kind, model })).calls[0].temperature).toBe(temperature);
});

test.concurrent.for([
  ["anthropic", "", "/v1/messages"],
  ["anthropic", "/anthropic", "/anthropic/v1/messages"],
  ["anthropic", "/v1/account/gateway/anthropic/", "/v1/account/gateway/anthropic/v1/messages"],
  ["anthropic", "/anthropic/v1", "/anthropic/v1/messages"],
  ["anthropic", "/own/messages", "/own/messages"],
  ["google", "/gemini", "/gemini/v1beta/models/m:generateContent"],
  ["google", "/gemini/v1alpha", "/gemini/v1alpha/models/m:generateContent"],
  ["google", "/v1/publishers/google", "/v1/publishers/google/models/m:generateContent"],
  ["google", "/v1/models/other:generateContent", "/v1/models/m:generateContent"],
  ["openai-compatible", "/openai", "/openai/chat/completions"],
])("%s at %j is called at %s", async ([kind, base, path]) => {
  const model = await startModel();
  await judge({ kind, baseUrl: model.url + base, model: "m" }, request);
  expect(model.calls[0].path).toBe(path);
});

test.for([
  ["anthropic", "after_id", (id, next) => ({ data: [{ id }], has_more: Boolean(next), last_id: id })],
  ["google", "pageToken", (id, next) => ({ models: [{ name: `models/${id}` }], nextPageToken: next && id })],
])("the list of %s's models is read to its last page", async ([kind, cursor, pageOf]) => {
  const names = ["first", "second", "third"];
  const server = createServer(({ url }, response) => {
    const index = names.indexOf(new URL(url, "http://127.0.0.1").searchParams.get(cursor)) + 1;
    response.end(JSON.stringify(pageOf(names[index], names[index + 1])));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  expect(await listModels({ kind, baseUrl: `http://127.0.0.1:${server.address().port}`, model: "m" })).toEqual(names);
});
