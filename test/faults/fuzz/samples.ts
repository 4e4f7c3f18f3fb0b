import { assistant, toolUse, user } from "../../support/records.ts";

const TIME = "2026-03-01T09:30:00Z";
const QUESTION = "Where is order 7?";
const ANSWER = "Order 7 is in Lyon, and costs 18 EUR.\n```sql\nselect city from orders where id = 7\n```";

const native = {
  ...{ id: "native", agent: "support", environment: "live", channel: "web", source: "team_chat", userId: "u1" },
  ...{ teamId: 4, url: "https://shop.example/7", startedAt: TIME, ended: true, facts: { order: 7 } },
  metadata: { intent: "track", plan: { tier: 2 }, tags: ["a"] },
  messages: [
    { role: "system", content: "Be brief." },
    user(QUESTION, { id: "m1", timestamp: TIME }),
    ...toolUse("track", '{"city": "Lyon", "price": 18}', { order: 7 }),
    assistant(ANSWER, {
      ...{ id: "m2", timestamp: 1772357405, model: "small", provider: "local", latencyMs: 420, status: "finished" },
      ...{ rating: "not_helpful", kind: "query", handoffTo: "billing" },
      usage: { inputTokens: 90, outputTokens: 12, cachedInputTokens: 30 },
      prompt: { id: "p1", key: "support", version: 3, variables: { tone: "calm" } },
      skill: { name: "tracking", version: "1.2" },
      citations: [{ toolCallId: "call-track", documentId: "d1", quote: "Lyon" }],
      documents: [{ id: "d1", title: "Orders", content: "Order 7: Lyon", score: 0.8 }],
      guardrails: [{ name: "privacy", triggered: false, reason: "None found." }],
    }),
    user("Thanks"),
    assistant("A colleague takes over.", { author: "human" }),
  ],
};

const anthropic = {
  id: "anthropic",
  system: [{ type: "text", text: "Be brief." }],
  messages: [
    user([{ type: "text", text: QUESTION }]),
    assistant([{ type: "tool_use", id: "t1", name: "track", input: { order: 7 } }]),
    user([{ type: "tool_result", tool_use_id: "t1", is_error: true, content: [{ type: "text", text: "Timed out" }] }]),
    assistant([{ type: "text", text: ANSWER }], { usage: { input_tokens: 9, cache_read_input_tokens: 80 } }),
  ],
};

const gemini = {
  id: "gemini",
  contents: [
    { role: "user", parts: [{ text: QUESTION }] },
    { role: "model", parts: [{ functionCall: { name: "track", args: { order: 7 } } }] },
    { role: "user", parts: [{ functionResponse: { name: "track", response: { city: "Lyon" } } }] },
  ],
  candidates: [{ content: { role: "model", parts: [{ text: ANSWER }] }, finishReason: "STOP" }],
  usageMetadata: { promptTokenCount: 90, candidatesTokenCount: 12 },
};

const responses = {
  id: "responses",
  created_at: 1772357400,
  instructions: "Be brief.",
  input: [user([{ type: "input_text", text: QUESTION }])],
  output: [
    { type: "function_call", call_id: "c1", name: "track", arguments: '{"order": 7}' },
    { type: "function_call_output", call_id: "c1", output: "Lyon" },
    { type: "message", role: "assistant", content: [{ type: "output_text", text: ANSWER, annotations: [] }] },
  ],
};

const rows = [
  { session_id: "rows", role: "user", content: QUESTION, timestamp: TIME },
  { session_id: "rows", role: "assistant", content: ANSWER, timestamp: TIME, model: "small" },
];

export const CHATS = [
  ...[native, native, anthropic, gemini, responses, rows],
  { conversations: [gemini, { ...native, id: "wrapped", source: "personal_chat" }] },
  [{ id: "pair", question: QUESTION, answer: ANSWER, rating: 1, created_at: TIME, input_tokens: 90 }],
];

export const TABLES = [
  `id,question,answer,time,rating,agent,input_tokens,output_tokens,latency_ms,intent
1,${QUESTION},"In Lyon, ""soon""",2026-03-01 09:30,up,support,90,12,420,track
2,And 8?,"In\nGhent",14.03.2026 15:04,0,support,7,1,5,track`,
  `An export\r\n\r\nSession;Role;Text;Timestamp;User ID\r\ns1;user;${QUESTION};1772357400;u1\r\ns1;assistant;Lyon;1772357405;u1`,
  `id\tmessages\tmodel\n1\t${JSON.stringify([user(QUESTION), assistant("Lyon")])}\tsmall`,
];

export const SHEETS = {
  March: [
    ["Id", "Question", "Answer", "Time", "Rating"],
    ["1", QUESTION, "In Lyon.", 46082.4, "up"],
    ["2", "And 8?", "In Ghent.", 46083, "down"],
  ],
};

const tags = (fields) => Object.entries(fields).map(([key, value]) => ({ key, type: typeof value, value }));
const jaegerSpan = (spanID, parent, fields) => ({
  ...{ traceID: "abc1", spanID, operationName: "step", processID: "p1", startTime: 1772357400000000, duration: 9000 },
  references: parent ? [{ refType: "CHILD_OF", traceID: "abc1", spanID: parent }] : [],
  tags: tags(fields),
  logs: [{ timestamp: 1772357400000500, fields: tags({ event: "exception", "exception.message": "Slow" }) }],
});

export const JAEGER = {
  data: [
    {
      traceID: "abc1",
      processes: { p1: { serviceName: "shop", tags: tags({ "deployment.environment": "live" }) } },
      spans: [
        jaegerSpan("a1", undefined, { "gen_ai.operation.name": "invoke_agent", "session.id": "jaeger" }),
        jaegerSpan("a2", "a1", { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "track", error: true }),
        jaegerSpan("a3", "a1", {
          "gen_ai.operation.name": "chat",
          "gen_ai.input.messages": JSON.stringify([user(QUESTION)]),
          "gen_ai.output.messages": JSON.stringify([assistant(ANSWER)]),
          "gen_ai.usage.input_tokens": 90,
        }),
      ],
    },
  ],
};

const observation = (id, type, input, output) => ({
  ...{ id, type, input, output, traceId: "t1", parentObservationId: null, name: "track", level: "DEFAULT" },
  ...{ startTime: TIME, endTime: "2026-03-01T09:30:02Z", model: "small", usageDetails: { input: 90, output: 12 } },
  metadata: {
    intent: "track",
    attributes: { "marksheet.channel": "web" },
    resourceAttributes: { "service.name": "a" },
  },
});

export const LANGFUSE = {
  trace: {
    id: "t1",
    timestamp: TIME,
    sessionId: "langfuse",
    userId: "u1",
    input: QUESTION,
    output: ANSWER,
    latency: 2,
  },
  observations: [
    observation("o1", "TOOL", { order: 7 }, "Lyon"),
    observation("o2", "GENERATION", [user(QUESTION)], assistant(ANSWER)),
  ],
};

export const REPLIES = [
  '{"reason": "It names the city.", "score": 5}',
  'Here it is:\n```json\n{"reason": "The price is \\"made up\\".", "score": "2"}\n```\nThat is all.',
  '<think>Perhaps {"reason": "a draft", "score": 1}</think> {"result": {"reason": "Fine.", "score": 4}}',
];
