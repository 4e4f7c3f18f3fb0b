import { expect } from "vitest";

const CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const V2 = {
  library: "opentelemetry-instrumentation-openai-v2",
  script: "with_openai_v2.py",
  packages: "requirements-openai-v2",
};

/** Each run's `name` is also its folder in test/fixtures/otlp-python. */
export const RUNS = [
  { name: "openinference", library: "openinference-instrumentation-openai", script: "with_openinference.py" },
  { name: "pydantic-ai", library: "pydantic-ai-slim", script: "with_pydantic_ai.py", userId: null },
  {
    name: "genai-openai",
    library: "opentelemetry-instrumentation-genai-openai",
    script: "with_genai_openai.py",
    env: { [CONTENT]: "span_only" },
  },
  { name: "openai-v2-logs", ...V2, env: { [CONTENT]: "true" } },
  {
    name: "openai-v2-spans",
    ...V2,
    env: { [CONTENT]: "span_only", OTEL_SEMCONV_STABILITY_OPT_IN: "gen_ai_latest_experimental" },
  },
];

const ANSWERS = ["It is in Lyon. I could not reach the carrier for a date.", "It cost 59 EUR."];

/** The model's three replies, in order. */
export const REPLIES = [
  {
    toolCalls: ["track_order", "ask_carrier"].map((name) => ({ name, arguments: { order_id: "1042" } })),
    usage: { input: 100, output: 20 },
  },
  { text: ANSWERS[0], usage: { input: 150, output: 30 } },
  { text: ANSWERS[1], usage: { input: 200, output: 10 } },
];

/** Waits until the server holds the conversation that every run has. */
export async function expectConversation(server, userId = "u-7") {
  const read = async () => {
    const { body } = await server.request("GET", "/conversations/chat-1042");
    // Arguments are kept as they were sent, which may be as JSON in a string.
    for (const call of body.turns?.flatMap((turn) => turn.toolCalls) ?? []) {
      if (typeof call.arguments === "string") call.arguments = JSON.parse(call.arguments);
    }
    return body;
  };
  const both = { agent: "shop", environment: "staging", model: "shop-model", latencyMs: expect.any(Number) };
  const order = { order_id: "1042" };
  await expect.poll(read).toMatchObject({
    userId,
    opening: [{ role: "system", content: "You are a shop's support agent." }],
    turns: [
      {
        ...both,
        question: "Where is order 1042, and when will it come?",
        answer: ANSWERS[0],
        usage: { inputTokens: 250, outputTokens: 50 },
        toolCalls: [
          { name: "track_order", arguments: order, status: "ok", result: expect.stringContaining("Lyon") },
          { name: "ask_carrier", arguments: order, status: "error", result: expect.stringContaining("did not answer") },
        ],
        rules: { toolSuccess: 50 },
      },
      {
        ...both,
        question: "Thanks. What did it cost?",
        answer: ANSWERS[1],
        usage: { inputTokens: 200, outputTokens: 10 },
        toolCalls: [],
      },
    ],
  });
  expect((await server.get("/conversations")).items).toHaveLength(1);
}
