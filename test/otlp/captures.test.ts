// @module-tag full
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EXPECTED, FIXTURES, post, requestsOf } from "../support/otlp.ts";
import { ADMIN_KEY, apiClient, STORES, startServer } from "../support/server.ts";

const ORDERS = {
  "in order": (requests) => requests,
  reversed: (requests) => requests.toReversed(),
  twice: (requests) => [...requests, ...requests],
};
/** The captures' conversation holds none of these, so masking must leave it as it is. */
const MASKING = { emails: true, phones: true, cards: true, ibans: true, apiKeys: true };
const parsed = (value) => (typeof value === "string" ? JSON.parse(value) : value);

describe.for(STORES)("captures of real libraries on $store", ({ store, skip }) => {
  let server;
  beforeAll(async () => {
    if (!skip) server = await startServer({ store, env: { MARKSHEET_TURN_IDLE_SECONDS: "0.05" } });
  });
  afterAll(() => server?.stop());

  /** Sends the requests to a project of their own, and gives its only conversation. */
  async function replay(requests, masked = false) {
    const { key } = await server.post("/projects", { name: crypto.randomUUID() });
    const project = apiClient(server.url, { authorization: `Bearer ${key}` });
    if (masked) await project.patch("/settings", { masking: MASKING });
    for (const request of requests) expect((await post(server.url, request, key)).status).toBe(200);
    await expect.poll(async () => (await project.get("/connect")).waitingTraces, { interval: 20 }).toBe(0);
    const { items } = await project.get("/conversations?from=2020-01-01&to=2029-12-01");
    expect(items.map(({ id }) => id)).toEqual(["sess-7f3a"]);
    return project.get("/conversations/sess-7f3a");
  }

  /** Replays a capture in each encoding and order. All must give one conversation, which is returned. */
  async function conversationOf(capture) {
    const ways = ["json", "pb"].flatMap((encoding) => {
      const requests = requestsOf(capture, encoding);
      const orders = store === "sqlite" || encoding === "json" ? Object.values(ORDERS) : [ORDERS.reversed];
      return requests.length === 0 ? [] : orders.map((order) => replay(order(requests), order === ORDERS.twice));
    });
    const [first, ...others] = await Promise.all(ways);
    // An answer's number, and so its id, tells when it arrived.
    const comparable = ({ turns, receivedAt, ...rest }) => ({
      ...rest,
      turns: turns.map(({ id, number, ...turn }) => turn),
    });
    for (const other of others) expect(comparable(other)).toEqual(comparable(first));
    return first;
  }

  test.skipIf(skip).for(Object.entries(EXPECTED.captures))("%s", async ([capture, { cannotCarry, turnLatencyMs }]) => {
    const expected = EXPECTED.conversation;
    const carries = (field) => !cannotCarry.includes(field);
    const conversation = await conversationOf(capture);
    const agent = carries("agentName") ? expected.agentName : expected.serviceName;
    expect(conversation).toMatchObject({ userId: expected.userId, environment: expected.environment, agent });
    expect(conversation.opening.map(({ content }) => content)).toEqual([expected.systemPrompt]);
    expect(conversation.turns).toHaveLength(2);
    for (const [index, want] of expected.turns.entries()) {
      const turn = conversation.turns[index];
      expect(turn).toMatchObject({
        question: want.userMessage,
        answer: want.answer,
        agent,
        model: carries("responseModel") ? expected.responseModel : expected.requestModel,
        latencyMs: turnLatencyMs[index],
        usage: { ...want.usage, ...(!carries("cachedInputTokens") && { cachedInputTokens: 0 }) },
        documents: [],
        handoff: null,
        rules: { completion: 100, toolSuccess: index === 0 ? 50 : null },
      });
      expect(turn.messages.filter(({ role }) => role === "assistant")).toHaveLength(want.modelCalls);
      expect(turn.toolCalls).toHaveLength(want.toolCalls.length);
      for (const [position, { id, name, status, result, errorContains, ...rest }] of want.toolCalls.entries()) {
        const call = turn.toolCalls[position];
        expect(call).toMatchObject({ name, status, id: carries("toolCallIds") ? id : null });
        expect(parsed(call.arguments)).toEqual(rest.arguments);
        if (result) expect(parsed(call.result)).toEqual(result);
        else if (carries("toolErrorText")) expect(call.result).toContain(errorContains);
      }
    }
  });

  const extra = (suffix) => Object.keys(EXPECTED.extras).find((name) => name.endsWith(suffix));
  const refund = {
    question: "I want a refund for order 1001.",
    answer: "Refunds are possible within 30 days of delivery.",
  };

  test.skipIf(skip)("a handoff, and a turn that a guardrail blocked", async () => {
    const { turns } = await conversationOf(extra("handoff-guardrail"));
    expect(turns).toMatchObject([
      {
        ...{
          ...refund,
          agent: "refunds",
          toolCalls: [],
          usage: { inputTokens: 130, outputTokens: 17 },
        },
        guardrails: [{ name: "prompt_injection", triggered: false }],
      },
      {
        ...{ question: "", captured: false, agent: "triage", usage: null, score: null },
        guardrails: [{ name: "prompt_injection", triggered: true }],
      },
    ]);
  });

  test.skipIf(skip)("retrieval, where the model sees a filled template", async () => {
    const { turns } = await conversationOf(extra("retrieval"));
    const documents = [
      { id: "doc-1", content: "Refunds are accepted within 30 days of delivery.", title: "refunds.md", score: 0.91 },
      { id: "doc-2", content: "Shipping takes 3 to 5 days.", title: "shipping.md", score: 0.42 },
    ];
    expect(turns).toMatchObject([
      { ...refund, documents, toolCalls: [], usage: { inputTokens: 80, outputTokens: 12 } },
    ]);
  });

  test.skipIf(skip)("a span that overflowed its attributes", async () => {
    const { turns } = await conversationOf(extra("attribute-limit"));
    expect(turns).toMatchObject([{ question: "Is that more than 40?", captured: false, usage: null, score: null }]);
  });

  test.skipIf(skip)("invalid UTF-8 in a span that is no agent's", async () => {
    const body = readFileSync(new URL(`${extra("invalid-utf8")}/traces-01.pb`, FIXTURES));
    const response = await post(server.url, { body, type: "application/x-protobuf" }, ADMIN_KEY);
    expect([response.status, (await response.arrayBuffer()).byteLength]).toEqual([200, 0]);
    expect(await server.get("/connect")).toMatchObject({
      latestConversation: null,
      dropped: [{ reason: "not_agent", count: 1 }],
    });
  });
});
