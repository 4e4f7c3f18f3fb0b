// Inputs that were once read as the wrong text, with nothing to show it.
import { describe, expect, test } from "vitest";
import { jsonLines, readText } from "../../../test/support/read.ts";

const [QUESTION, ANSWER] = ["When do you open?", "We open at nine."];
const exchange = { question: QUESTION, answer: ANSWER };
const [ask, reply] = [
  { role: "user", content: QUESTION },
  { role: "assistant", content: ANSWER },
];
const read = (record) => readText(jsonLines(record));
const answered = (message) => read({ messages: [ask, { role: "assistant", ...message }] });
const cell = (value) => `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
const table = (...rows) => readText(rows.map((row) => row.map(cell).join(",")).join("\n"));
const chunk = (delta, finish_reason = null) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;

describe("a provider's response", () => {
  test.each(
    Object.entries({
      OpenAI: { choices: [{ finish_reason: "length", message: reply }] },
      "OpenAI's completions": { choices: [{ finish_reason: "length", text: ANSWER }] },
      "OpenAI's batch": { status_code: 200, body: { choices: [{ finish_reason: "length", message: reply }] } },
      "OpenAI's stream": `${chunk({ content: "We open" })}${chunk({ content: " at nine." }, "length")}data: [DONE]`,
      Responses: { status: "incomplete", incomplete_details: { reason: "max_output_tokens" }, output: [reply] },
      Anthropic: { ...reply, type: "message", stop_reason: "max_tokens" },
      Bedrock: { output: { message: reply }, stopReason: "max_tokens" },
      Gemini: { candidates: [{ finishReason: "MAX_TOKENS", content: { parts: [{ text: ANSWER }] } }] },
      Ollama: { model: "m", message: reply, done_reason: "length" },
      LangChain: { generations: [[{ text: ANSWER, generation_info: { finish_reason: "length" } }]] },
      "LangChain's message": { type: "ai", content: ANSWER, response_metadata: { finish_reason: "length" } },
    }),
  )("of %s gives its text and ending: as an object, as text and in a cell", async (_name, response) => {
    const text = typeof response === "string" ? response : JSON.stringify(response);
    for (const result of [
      await read({ request: { messages: [ask] }, response }),
      await read({ messages: [ask], response: text }),
      await read({ question: QUESTION, answer: response }),
      await table(["input", "output"], [QUESTION, text]),
    ]) {
      expect(result).toMatchObject({ turns: [{ ...exchange, stopReason: "token_limit" }], rejected: [] });
    }
  });

  test.each([
    [{ response: { promptFeedback: { blockReason: "SAFETY" } } }, "filter"],
    [{ response: { candidates: [{ finishReason: "SAFETY" }] } }, "filter"],
    [
      { response: { incomplete_details: { reason: "max_output_tokens" }, output: [{ type: "reasoning" }] } },
      "token_limit",
    ],
    [{ response: { object: "response", status: "failed", error: { message: "Down" }, output: [] } }, "error"],
    [{ response: { error: { message: "Down" } } }, "error"],
    [{ response: null, status_code: 500 }, "error"],
    [{ response: "", error: "Down" }, "error"],
  ])("with no text, as in %j, is an answer that stopped", async (fields, stopReason) => {
    expect((await read({ request: { messages: [ask] }, ...fields })).turns).toMatchObject([{ answer: "", stopReason }]);
  });

  test.each([
    { status: "failed", order: 7 },
    { error: "No such order" },
    { choices: [{ text: "A" }, { text: "B" }] },
    { word: "nine", text: "9", usage: "at nine" },
    { answer: "Nine", confidence: 1 },
  ])("is not what an answer such as %j is", async (value) => {
    const answer = JSON.stringify(value);
    for (const { turns } of [
      await read({ messages: [ask], response: answer }),
      await table(["input", "output"], [QUESTION, answer]),
    ]) {
      expect(turns.map((turn) => [turn.answer, turn.stopReason])).toEqual([[answer, undefined]]);
    }
  });
});

describe("a message", () => {
  const call = { id: "c", name: "hours", arguments: {} };

  test.each([
    { content: null, blocks: [{ block_type: "text", text: ANSWER }] },
    {
      content: "",
      contents: [
        { type: "text_reasoning", text: "Hm" },
        { type: "text", text: ANSWER },
      ],
    },
    { items: [{ content_type: "text", text: ANSWER }] },
    { content: { choices: [{ message: reply }] } },
    { body: ANSWER },
  ])("has its text in %j", async (message) => {
    expect((await answered(message)).turns).toMatchObject([exchange]);
  });

  test.each([
    { tool_uses: [call] },
    { function_calls: [call] },
    { blocks: [{ block_type: "tool_call", tool_call_id: "c", tool_name: "hours", tool_kwargs: {} }] },
    { contents: [{ type: "function_call", call_id: "c", name: "hours", arguments: {} }] },
  ])("has its calls in %j", async (message) => {
    const result = { role: "tool", contents: [{ type: "function_result", call_id: "c", exception: "Shut" }] };
    const { turns } = await read({ messages: [ask, { role: "assistant", ...message }, result, reply] });
    expect(turns).toMatchObject([{ ...exchange, toolCalls: [{ ...call, status: "error", result: "Shut" }] }]);
  });

  test.each([
    [{ spoken: ANSWER }, '"spoken"'],
    [{ content: null, actions: [call] }, '"actions"'],
    [{ content: [{ type: "card", fields: [ANSWER] }] }, '"card"'],
  ])("such as %j is reported, not scored as empty", async (message, named) => {
    const { turns, rejected } = await answered(message);
    expect([turns, rejected]).toEqual([[], [{ line: 1, reason: expect.stringContaining(named) }]]);
    expect(rejected[0].reason).not.toContain(ANSWER);
  });

  test("that is really empty is an empty answer, and a reply that cannot be read is reported", async () => {
    for (const message of [{}, { content: null, reasoning_content: "Hm" }, { content: "", note: "Timed out" }]) {
      expect((await answered(message)).turns).toMatchObject([{ answer: "" }]);
    }
    expect((await read({ messages: [ask], response: { payload: [ANSWER] } })).rejected[0].reason).toMatch(
      /^response holds no reply/,
    );
  });

  test.each([
    [
      { content: [{ type: "output_text", text: ANSWER, annotations: [{ type: "file_citation", file_id: "f" }] }] },
      { documentId: "f" },
    ],
    [
      { content: [{ type: "text", text: ANSWER, citations: [{ document_title: "T", cited_text: "q" }] }] },
      { documentId: "T", quote: "q" },
    ],
    [
      { content: ANSWER, groundingMetadata: { groundingChunks: [{ web: { uri: "https://a.example" } }] } },
      { url: "https://a.example" },
    ],
    [{ content: "Nine [doc2].", context: { citations: [{ filepath: "a" }, { filepath: "b" }] } }, { documentId: "b" }],
    [
      {
        content: [
          {
            citationsContent: {
              content: [{ text: ANSWER }],
              citations: [{ title: "T", sourceContent: [{ text: "q" }] }],
            },
          },
        ],
      },
      { documentId: "T", quote: "q" },
    ],
  ])("cites in its provider's way: %j", async (message, citation) => {
    expect((await answered(message)).turns[0].citations).toEqual([citation]);
  });

  test("of LangChain's has the status success by default, so its text decides", async () => {
    const result = { type: "tool", tool_call_id: "c", status: "success", content: "Error: shut" };
    const { turns } = await read({ messages: [ask, { type: "ai", content: "", tool_calls: [call] }, result, reply] });
    expect(turns[0].toolCalls).toMatchObject([{ status: "error" }]);
  });

  test("may wait for approval", async () => {
    const part = { type: "tool-pay", toolCallId: "c", state: "approval-requested", input: {} };
    const item = { type: "mcp_approval_request", id: "c", name: "pay", arguments: "{}" };
    for (const { turns } of [await answered({ parts: [part] }), await read({ input: [ask], output: [item] })]) {
      expect(turns).toMatchObject([{ stopReason: "approval", toolCalls: [{ name: "pay", status: "unknown" }] }]);
    }
  });

  test.each([
    { rating: "thumbs_down" },
    { feedback: { rating: "dislike" } },
    { feedback: "negative" },
    { vote: -1 },
    { liked: false },
  ])("is rated by %j, as is a record's last answer", async (rated) => {
    for (const { turns } of [
      await answered({ ...reply, ...rated }),
      await read({ messages: [ask, reply], ...rated }),
    ]) {
      expect(turns[0].rating).toBe("not_helpful");
    }
  });
});

describe("a table", () => {
  test.each([
    ['"When do you open?"', '"We open at nine."'],
    [QUESTION, '"We open at nine\\u002e"'],
    [
      { args: [QUESTION], kwargs: {} },
      { answer: ANSWER, sources: [] },
    ],
    [{ messages: [["user", QUESTION]] }, { messages: [ask, reply] }],
    [`[{'role': 'user', 'content': '${QUESTION}', 'name': None}]`, `{'role': 'assistant', 'content': "${ANSWER}"}`],
    [[{ type: "text", text: QUESTION }], [{ type: "text", text: ANSWER }]],
  ])("has the text inside its cells %j and %j", async (input, output) => {
    expect(await table(["input", "output"], [input, output])).toMatchObject({ turns: [exchange], rejected: [] });
  });

  test("has the calls beside its answer, as a message may have their results", async () => {
    const [call, result] = [
      { id: "c", name: "hours" },
      { call_id: "c", output: "Error: shut" },
    ];
    for (const { turns } of [
      await table(["question", "answer", "tool_calls"], [QUESTION, ANSWER, [{ ...call, output: result.output }]]),
      await answered({ content: ANSWER, toolCalls: [call], toolResults: [result] }),
    ]) {
      expect(turns).toMatchObject([{ ...exchange, toolCalls: [{ name: "hours", status: "error" }] }]);
    }
  });

  test("keeps a speaker's own quotes", async () => {
    expect((await table(["input", "output"], [QUESTION, '"Nine"'])).turns[0].answer).toBe('"Nine"');
  });

  test("takes no stray field or reference for the answer", async () => {
    for (const stray of [{ config: { answer: "long" } }, { judge: { answer: true } }, { item: { answer: "Ten." } }]) {
      expect((await read({ ...stray, query: QUESTION, output: { text: ANSWER } })).turns).toMatchObject([exchange]);
    }
    expect((await read({ question: QUESTION, answer: "Ten.", prediction: ANSWER })).rejected[0].reason).toMatch(
      /--map answer=/,
    );
  });

  test("tells how each answer ended", async () => {
    const { turns } = await table(
      ["question", "answer", "finish_reason", "error"],
      ["a", "Cut", "length", ""],
      ["b", "", "", "Timeout"],
      ["c", "Fine.", "stop", "Expected nine"],
      ["d", "", "", "None"],
    );
    expect(turns.map(({ stopReason }) => stopReason)).toEqual(["token_limit", "error", undefined, undefined]);
    for (const response of [undefined, null, { error: "Timeout" }]) {
      const row = { vars: { question: QUESTION, answer: "The reference." }, error: "Timeout", response };
      expect((await read(row)).turns).toMatchObject([{ answer: "", stopDetail: "Timeout" }]);
    }
  });

  const rows = (text) =>
    readText(`session,role,content,time\n${text.replaceAll(" ", "\n").replace(/@(\d)/g, ",2026-03-01 09:0$1")}`);
  test.each([
    ["all turned round", "s,bot,B@2 s,user,b@2 s,bot,A@1 s,user,a@1"],
    ["with each question first", "s,user,b@2 s,bot,B@2 s,user,a@1 s,bot,A@1"],
    ["with a session in one minute", "t,bot,A@3 t,user,a@2 s,bot,B@1 s,user,b@1"],
    ["with only such sessions", "t,bot,A@3 t,user,a@3 s,bot,B@1 s,user,b@1"],
    ["by session only", "t,user,a@3 t,bot,A@3 s,user,b@1 s,bot,B@1"],
  ])("may be newest first, %s", async (_name, text) => {
    expect((await rows(text)).turns.map(({ question, answer }) => question + answer)).toEqual(["aA", "bB"]);
  });

  test("of a help desk scores the bot, and not the people or their notes", async () => {
    const { turns, rejected } = await table(
      ["Ticket ID", "Author", "Author type", "Body"],
      ["7", "Visitor 1", "End user", QUESTION],
      ["7", "Desk", "AI agent", ANSWER],
      ["7", "Visitor 1", "End user", "A person, please."],
      ["7", "Staff 1", "Internal note", "Mine."],
      ["7", "Staff 1", "Agent", "Here I am."],
      ["7", "Staff 2", "Admin", "And I."],
    );
    expect([turns, rejected]).toMatchObject([[exchange], []]);
  });
});

test("a thread that is listed newest first is turned round, unless it says that it is ordered", async () => {
  const messages = [
    { ...reply, created_at: 1772355602 },
    { ...ask, created_at: 1772355601 },
  ];
  expect((await read({ object: "list", data: messages })).turns).toMatchObject([exchange]);
  expect((await read({ messages, ordered: true })).turns).toEqual([]);
});

test("Python's NaN and Infinity are null, but not inside text", async () => {
  const row = '{"question": "Is it NaN, \\"NaN\\"?", "answer": "[NaN]", "scores": [NaN, -Infinity], "ratio": Infinity}';
  for (const text of [row, `[\n${row}\n]`]) {
    expect(await readText(text)).toMatchObject({
      turns: [{ question: 'Is it NaN, "NaN"?', answer: "[NaN]" }],
      rejected: [],
    });
  }
});

test("the given model goes only to answers that name none", async () => {
  const { turns } = await readText(jsonLines({ messages: [ask, reply, ask, { ...reply, model: "own" }] }), {
    model: "given",
  });
  expect(turns.map(({ model }) => model)).toEqual(["given", "own"]);
});
