import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { jsonLines, readText } from "../../../test/support/read.ts";

const real = (name) => readFileSync(new URL(`../../../test/fixtures/exports/${name}`, import.meta.url), "utf8");
const [QUESTION, ANSWER] = ["When do you open?", "We open at nine."];
const exchange = { question: QUESTION, answer: ANSWER };
const ask = { role: "user", content: QUESTION };
const completion = (content, finish_reason = "stop") => ({
  model: "m-1",
  choices: [{ finish_reason, message: { role: "assistant", content } }],
});
const tokens = { inputTokens: 9, outputTokens: 5 };

/** The turns of a file, which must be the same on one line, indented and, for a list, with an item on each line. */
async function turnsOf(text) {
  const value = JSON.parse(text);
  const { turns, rejected } = await readText(text);
  expect(rejected).toEqual([]);
  for (const form of [JSON.stringify(value, null, 2), ...(Array.isArray(value) ? [jsonLines(...value)] : [])]) {
    expect(await readText(form)).toMatchObject({ turns, rejected: [] });
  }
  return turns;
}
const turnsIn = (value) => turnsOf(JSON.stringify(value));

describe("the output of real libraries", () => {
  test("Pydantic AI", async () => {
    expect(await turnsOf(real("pydantic-ai.json"))).toMatchObject([
      {
        ...exchange,
        model: "desk-model",
        usage: { inputTokens: 186 },
        toolCalls: [{ status: "error" }, { status: "ok" }],
      },
      { question: "How do I renew this?\n[image]", stopReason: "token_limit" },
    ]);
    expect((await readText(real("pydantic-ai.json"))).ids).toEqual([
      JSON.parse(real("pydantic-ai.json"))[0].conversation_id,
    ]);
  });

  test.each(["autogen.json", "autogen-agent.json", "autogen-team.json"])("%s", async (name) => {
    expect(await turnsOf(real(name))).toMatchObject([
      { ...exchange, agent: "librarian", toolCalls: [{ name: "hours", status: "error", result: "no such day" }] },
    ]);
  });

  test.each(["adk.json", "adk-model-dump.json"])("%s", async (name) => {
    expect(await turnsOf(real(name))).toMatchObject([
      { ...exchange, model: "desk-model", usage: { inputTokens: 18 }, toolCalls: [{ result: '{"opens":9}' }] },
      { answer: "", stopReason: "filter", stopDetail: "Blocked." },
    ]);
    expect((await readText(real(name))).conversations).toMatchObject([{ id: "s1", agent: "library", userId: "u1" }]);
  });

  test("LiteLLM's calls are joined by their history, though each has a trace id of its own", async () => {
    const { ids, turns, rejected } = await readText(real("litellm.jsonl"));
    expect([ids.length, rejected]).toEqual([2, []]);
    expect(turns).toMatchObject([
      { ...exchange, toolCalls: [{ result: "9" }] },
      { question: "And on Sunday?", stopReason: "error" },
      { question: "Can I renew?", answer: "Yes." },
    ]);
  });

  test("each epoch of an Inspect sample is a conversation", async () => {
    expect(await turnsOf(real("inspect.json"))).toMatchObject([
      { ...exchange, usage: { inputTokens: 18 }, toolCalls: [{ status: "error" }] },
      { answer: "We open", stopReason: "token_limit" },
      { answer: "", stopReason: "error" },
    ]);
    expect(new Set((await readText(real("inspect.json"))).ids).size).toBe(3);
  });
});

test("an older Pydantic AI's retries start no turn, and its rounded times change no order", async () => {
  const request = (part) => ({ kind: "request", parts: [{ timestamp: "2026-03-01T09:00:00.5Z", ...part }] });
  const response = (part) => ({ kind: "response", timestamp: "2026-03-01T09:00:00Z", parts: [part] });
  const turns = await turnsIn([
    request({ part_kind: "user-prompt", content: QUESTION }),
    response({ part_kind: "tool-call", tool_name: "hours", args: "{}", tool_call_id: "c" }),
    request({ part_kind: "retry-prompt", tool_name: "hours", tool_call_id: "c", content: [{ msg: "Field required" }] }),
    response({ part_kind: "text", content: "nine" }),
    request({ part_kind: "retry-prompt", tool_name: null, content: "Use a sentence." }),
    response({ part_kind: "text", content: ANSWER }),
  ]);
  expect(turns).toMatchObject([{ ...exchange, toolCalls: [{ status: "error" }] }]);
});

test("AutoGen 0.2 names the roles as the asking agent saw them", async () => {
  const chat_history = [
    { role: "assistant", name: "user_proxy", content: QUESTION },
    { role: "assistant", content: null, tool_calls: [{ id: "c", function: { name: "hours", arguments: "{}" } }] },
    { role: "tool", content: "9", tool_responses: [{ role: "tool", tool_call_id: "c", content: "9" }] },
    { role: "user", name: "librarian", content: ANSWER },
    { role: "assistant", content: "" },
    { role: "user", content: "TERMINATE" },
  ];
  expect(await turnsIn({ chat_id: null, chat_history, summary: "", cost: {} })).toMatchObject([
    { ...exchange, toolCalls: [{ result: "9" }] },
  ]);
});

test("an ATIF trajectory keeps its results, tokens and model, and is not taken for its sub-agents", async () => {
  const steps = [
    { step_id: 1, source: "user", message: [{ type: "text", text: QUESTION }] },
    {
      step_id: 2,
      source: "agent",
      message: "Looking.",
      tool_calls: ["a", "b"].map((id) => ({ tool_call_id: id, function_name: "shell", arguments: { id } })),
      observation: { results: [{ source_call_id: "b", content: "usage", extra: { exit_code: 2 } }, { content: "9" }] },
      metrics: { prompt_tokens: 9, completion_tokens: 5, cached_tokens: 2 },
    },
    { step_id: 3, source: "agent", message: ANSWER },
  ];
  const trajectory = { schema_version: "ATIF-v1.7", agent: { name: "desk", model_name: "m" }, steps };
  expect(
    await turnsIn({ ...trajectory, subagent_trajectories: [{ ...trajectory, steps: steps.slice(2) }] }),
  ).toMatchObject([
    {
      ...exchange,
      model: "m",
      usage: { ...tokens, cachedInputTokens: 2 },
      toolCalls: [{ status: "ok" }, { status: "error" }],
    },
  ]);
});

test("Rasa's bubbles are one answer, and its single events are gathered by sender", async () => {
  const events = [
    { event: "action", name: "action_session_start" },
    { event: "user", text: "/session_start" },
    { event: "user", text: QUESTION, parse_data: { text: QUESTION } },
    { event: "bot", text: ANSWER, data: { buttons: null } },
  ].map((event, at) => ({ ...event, timestamp: 1772355600.5 + at }));
  const more = { event: "bot", text: null, data: { elements: null, image: "map.png" }, timestamp: 1772355609 };
  expect(await turnsIn({ sender_id: "s", slots: {}, events: [...events, more] })).toMatchObject([
    { question: QUESTION, answer: `${ANSWER}\n\n[image]` },
  ]);
  const lines = events.flatMap((event) => ["a", "b"].map((sender_id) => ({ sender_id, ...event })));
  expect(await readText(jsonLines(...lines))).toMatchObject({
    ids: ["a", "b"],
    turns: [exchange, exchange],
    rejected: [],
  });
});

test("Open WebUI's shown branch counts, with the calls in its text", async () => {
  const call =
    '<details type="tool_calls" done="true" id="c" name="hours" arguments="&quot;{}&quot;" result="&quot;Error: shut&quot;">\n<summary>Tool Executed</summary>\n</details>';
  const messages = {
    1: { id: "1", ...ask, parentId: null },
    2: { id: "2", role: "assistant", content: "An older try.", parentId: "1" },
    3: { id: "3", role: "assistant", content: `${call}\n${ANSWER}`, parentId: "1", annotation: { rating: 1 } },
  };
  expect(await turnsIn([{ id: "c", chat: { history: { messages, currentId: "3" } } }])).toMatchObject([
    { ...exchange, rating: "helpful", toolCalls: [{ name: "hours", status: "error" }] },
  ]);
});

test("what Claude Code writes in the user's name starts no turn, and a sub-agent has its own conversation", async () => {
  const line = (role, content, more = {}) => ({ type: role, sessionId: "s", message: { role, content }, ...more });
  const { turns, ids, rejected } = await readText(
    jsonLines(
      { type: "queue-operation", operation: "enqueue", sessionId: "s", content: "Hi" },
      line(
        "user",
        "<command-message>hours</command-message>\n<command-name>/hours</command-name>\n<command-args>today</command-args>",
      ),
      line("user", [{ type: "text", text: "Tell the hours." }], { isMeta: true }),
      line("assistant", [{ type: "tool_use", id: "t", name: "Task", input: {} }]),
      line("user", "Find the hours.", { isSidechain: true, agentId: "a1" }),
      line("assistant", "Nine.", { isSidechain: true, agentId: "a1" }),
      line("user", [
        { type: "tool_result", tool_use_id: "t", content: "Nine." },
        { type: "text", text: "<system-reminder>Be brief.</system-reminder>" },
      ]),
      line("user", "This session is being continued.", { isCompactSummary: true }),
      line("assistant", ANSWER),
      line("user", "<local-command-stdout>Done</local-command-stdout>"),
      line("user", "And on Sunday?"),
      line("assistant", [{ type: "text", text: "API Error: 529" }], { isApiErrorMessage: true }),
    ),
  );
  expect([ids, rejected]).toEqual([["s", "s/a1"], []]);
  expect(turns).toMatchObject([
    { question: "/hours today", answer: ANSWER, toolCalls: [{ status: "ok" }] },
    { question: "And on Sunday?", stopReason: "error", stopDetail: "API Error: 529" },
    { question: "Find the hours.", answer: "Nine." },
  ]);
});

test("a Codex rollout", async () => {
  const item = (payload) => ({ timestamp: "2026-03-01T09:00:00Z", type: "response_item", payload });
  const said = (role, text) => item({ type: "message", role, content: [{ type: "input_text", text }] });
  const turns = await turnsIn([
    { type: "session_meta", payload: { id: "s" } },
    said("user", "<environment_context>sh</environment_context>"),
    said("user", QUESTION),
    { type: "event_msg", payload: { type: "user_message", message: QUESTION } },
    item({ type: "function_call", name: "shell", arguments: "{}", call_id: "c" }),
    item({ type: "function_call_output", call_id: "c", output: "9" }),
    said("assistant", ANSWER),
  ]);
  expect(turns).toMatchObject([{ ...exchange, toolCalls: [{ result: "9" }] }]);
});

describe("Bedrock", () => {
  const log = (inputBodyJson, outputBodyJson, more = {}) => ({
    schemaType: "ModelInvocationLog",
    timestamp: "2026-03-01T09:00:00Z",
    modelId: "m",
    input: { inputBodyJson, inputTokenCount: 9 },
    output: { outputBodyJson, outputTokenCount: 5 },
    ...more,
  });
  const pieces = ["We open", " at nine."];

  test.each([
    ["Titan", { inputText: QUESTION }, { results: [{ outputText: ANSWER, completionReason: "LENGTH" }] }],
    ["Llama", { prompt: QUESTION }, { generation: ANSWER, stop_reason: "length" }],
    ["Mistral", { prompt: QUESTION }, { outputs: [{ text: ANSWER, stop_reason: "length" }] }],
    ["Cohere", { message: QUESTION }, { text: ANSWER, finish_reason: "MAX_TOKENS" }],
    [
      "a stream of texts",
      { prompt: QUESTION },
      pieces.map((completion, at) => ({ completion, stop_reason: at ? "max_tokens" : null })),
    ],
    [
      "Anthropic's stream",
      { messages: [ask] },
      [
        { type: "message_start", message: { role: "assistant", content: [], usage: { input_tokens: 9 } } },
        { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
        ...pieces.map((text) => ({ type: "content_block_delta", index: 0, delta: { text } })),
        { type: "message_delta", delta: { stop_reason: "max_tokens" }, usage: { output_tokens: 5 } },
      ],
    ],
    [
      "Converse's stream",
      { messages: [ask] },
      [
        { messageStart: { role: "assistant" } },
        ...pieces.map((text) => ({ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } })),
        { messageStop: { stopReason: "max_tokens" } },
      ],
    ],
  ])("%s", async (_name, request, response) => {
    expect(await turnsIn(log(request, response))).toMatchObject([
      { ...exchange, model: "m", usage: tokens, stopReason: "token_limit" },
    ]);
  });

  test("as CloudWatch gives it", async () => {
    const message = JSON.stringify(log({ prompt: QUESTION }, { generation: ANSWER, stop_reason: "stop" }));
    for (const events of [{ events: [{ timestamp: 1, message, ingestionTime: 2 }] }, [{ "@message": message }]]) {
      expect(await turnsIn(events)).toMatchObject([exchange]);
    }
  });

  test("a failed call is an answer that failed, an embedding is none, and a missing body is reported", async () => {
    const { turns, rejected } = await readText(
      jsonLines(
        log(undefined, undefined, { errorCode: "ThrottlingException" }),
        log({ inputText: "x" }, { embedding: [1] }, { modelId: "amazon.titan-embed-text-v2:0" }),
        log(undefined, {}, { input: { inputBodyS3Path: "s3://b/k" } }),
        { recordId: "1", modelInput: { messages: [ask] }, error: { errorCode: 400, errorMessage: "Too long" } },
      ),
    );
    expect(turns.map(({ stopDetail }) => stopDetail).sort()).toEqual(["ThrottlingException", "Too long"]);
    expect(rejected).toEqual([{ line: 3, reason: expect.stringContaining("S3") }]);
  });
});

describe("gateways", () => {
  const spend = {
    request_id: "r1",
    call_type: "acompletion",
    api_key: "hash",
    spend: 0.5,
    startTime: "2026-03-01T09:00:00Z",
    endTime: "2026-03-01T09:00:02Z",
    model: "m",
    prompt_tokens: 9,
    completion_tokens: 5,
    session_id: "s",
    end_user: "u",
    status: "success",
    messages: {},
    proxy_server_request: { messages: [ask] },
    response: completion(ANSWER),
  };
  const request = {
    request_id: "r1",
    request_created_at: "2026-03-01T09:00:00Z",
    request_user_id: "u",
    request_properties: { "Helicone-Session-Id": "s" },
    request_body: { messages: [ask] },
    response_body: completion(ANSWER),
    response_status: 200,
    prompt_tokens: 9,
    completion_tokens: 5,
    delay_ms: 2000,
    cost: 0.5,
  };
  const payload = { ...spend, startTime: 1772355600, endTime: 1772355602, messages: [ask], proxy_server_request: null };
  const cell = (value) =>
    `"${(typeof value === "object" ? JSON.stringify(value) : String(value)).replaceAll('"', '""')}"`;
  const csv = (row) => `${Object.keys(row)}\n${Object.values(row).map(cell)}\n`;

  test.each([
    ["LiteLLM's spend log", spend],
    ["LiteLLM's payload", payload],
    ["Helicone", request],
  ])("%s, as JSON and as a table", async (_name, row) => {
    for (const text of [jsonLines(row), JSON.stringify({ data: [row] }, null, 1), csv(row)]) {
      const read = await readText(text);
      expect(read).toMatchObject({
        conversations: [{ id: "s", userId: "u", startedAt: 1772355600000 }],
        turns: [{ ...exchange, model: "m-1", usage: tokens }],
        rejected: [],
      });
      expect(read.conversations[0].messages.at(-1)).toMatchObject({ latencyMs: 2000, cost: 0.5 });
      expect(JSON.stringify(read.conversations)).not.toContain("hash");
    }
  });

  test("failures count, and calls without their text are reported with the switch", async () => {
    const { turns, rejected } = await readText(
      jsonLines(
        { ...spend, status: "failure", response: {}, metadata: { error_information: { error_message: "Slow down" } } },
        { ...request, request_id: "r2", response_status: 429, response_body: { error: { message: "Quota" } } },
        { ...spend, call_type: "aembedding" },
        { ...spend, proxy_server_request: {}, response: {} },
        { ...payload, messages: [{ role: "user", content: "redacted-by-litellm" }] },
        { ...request, request_body: null, response_body: null },
      ),
    );
    expect(turns.map(({ stopDetail }) => stopDetail)).toEqual(["Slow down", "Quota"]);
    expect(rejected.map(({ reason }) => /store_prompts|include-body/.exec(reason)?.[0])).toEqual([
      "store_prompts",
      "store_prompts",
      "include-body",
    ]);
  });
});
