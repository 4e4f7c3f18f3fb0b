import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assistant, chat, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

const RECORDS = [
  chat("c1", [["Größe?", "100% wool", { model: "large", prompt: { key: "shop", version: 7 }, latencyMs: 100 }]], {
    agent: "shop",
    startedAt: "2026-03-01T23:30:00Z",
    metadata: { intent: "size" },
  }),
  {
    ...{
      id: "c2",
      agent: "shop",
      environment: "staging",
      startedAt: "2026-03-02T10:00:00Z",
      metadata: { intent: "refund" },
    },
    messages: [user("Refund"), ...toolUse("refund", "Error: no"), assistant("", { status: "failed" }), user("Hello?")],
  },
  chat("c3", [["Report", "Done", { skill: { name: "report" } }]], {
    agent: "ops",
    source: "automation",
    startedAt: "2026-03-03T10:00:00Z",
  }),
];
const MARCH = "from=2026-03-01&to=2026-03-04";

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`browsing on ${store}`, () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
      await api.post("/conversations", RECORDS);
      await api.patch("/settings", { metadataKeys: ["intent"] });
    });
    afterAll(() => api.stop());

    test.for([
      ["", ["c3", "c2", "c1"]],
      ["low=true", ["c2"]],
      ["agent=shop&environment=staging", ["c2"]],
      ["source=automation", ["c3"]],
      ["prompt=shop@7", ["c1"]],
      ["prompt=shop", ["c1"]],
      ["tool=refund&failedRule=toolSuccess", ["c2"]],
      ["metadata[intent]=size", ["c1"]],
      ["q=GRÖße", ["c1"]],
      ["q=WOOL", ["c1"]],
      ["q=%25", ["c1"]],
      ["q=_", []],
      ["from=2026-03-02&to=2026-03-02", ["c2"]],
      ["days=7", []],
      ["signal=tool_loop", []],
      ["skill=report&from=2026-03-03", ["c3"]],
    ])("answers?%s", async ([query, ids]) => {
      expect((await api.get(`/answers?${query}`)).items.map((item) => item.conversationId)).toEqual(ids);
    });

    test("pages follow one another", async () => {
      const first = await api.get("/answers?limit=2");
      expect(await api.get(`/answers?limit=2&cursor=${first.nextCursor}`)).toMatchObject({
        items: [{ id: "c1:1" }],
        nextCursor: null,
      });
      expect((await api.get("/conversations?unanswered=true")).items).toMatchObject([{ id: "c2" }]);
    });

    test.for(["limit=201", "cursor=x", "days=0", "source=mail", "from=March", "metadata[tier]=gold"])(
      "%s is refused by name",
      async (query) => {
        const { status, body } = await api.request("GET", `/answers?${query}`);
        expect(status).toBe(400);
        expect(body.error.message).toContain(/^\w+/.exec(query)[0]);
      },
    );

    test("the overview adds up, and a day without data is null", async () => {
      const overview = await api.get(`/overview?${MARCH}`);
      expect(overview).toMatchObject({
        ...{
          answers: 3,
          rulesMean: 200 / 3,
          evaluatorMean: null,
          estimate: null,
          conversations: 3,
          unansweredConversations: 1,
        },
        ...{
          toolCalls: 1,
          toolErrors: 1,
          handoffRate: 0,
          latency: { answers: 1, meanMs: 100 },
          tokens: { answers: 0, input: null },
        },
        rules: { toolSuccess: { mean: 0, count: 1 }, evidence: { mean: null, count: 0 } },
        byAgent: [{ value: "shop", answers: 2, rulesMean: 50 }, { value: "ops" }],
        byPrompt: [{ value: "shop@7", answers: 1 }],
        bySkill: [{ value: "report" }],
      });
      expect(overview.days.map((day) => day.rulesMean)).toEqual([100, 0, 100, null]);
      expect(overview.byMetadata.intent.map((group) => group.value).sort()).toEqual(["refund", "size"]);
      expect(await api.get(`/overview?${MARCH}&agent=shop&metadata.intent=refund`)).toMatchObject({
        answers: 1,
        rulesMean: 0,
      });
      expect(await api.get("/filters")).toMatchObject({
        agents: ["ops", "shop"],
        tools: ["refund"],
        lastAnswerDay: "2026-03-03",
      });
    });

    test("the time zone defines the days, also those past", async () => {
      await api.patch("/settings", { timeZone: "Europe/Berlin" });
      expect((await api.get(`/overview?${MARCH}`)).days.map((day) => day.answers)).toEqual([0, 2, 1, 0]);
      expect((await api.get("/answers?from=2026-03-02&to=2026-03-02")).items).toHaveLength(2);
      expect((await api.request("PATCH", "/settings", { timeZone: "Mars/Olympus" })).status).toBe(400);
    });
  });
}
