import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { judgedProject } from "../evaluators/support.ts";
import { chats, daysAgo } from "../scoring/support.ts";
import { otherProject } from "../support/access.ts";
import { assistant, chat, user } from "../support/records.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";

const THREE_TURNS = [
  ["One?", "First."],
  ["Two?", "Second."],
  ["Three?", "Third."],
];
const queueOf = async (api) =>
  (await api.get("/reviews?status=waiting&limit=200")).items
    .map(({ answerId, cause, metric }) => `${answerId} ${metric ?? cause}`)
    .sort();
const outcome = (api, conversationId, value) => api.post("/scores", { conversationId, name: "outcome", value });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("review by metric", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("a failed verdict and a conversation's low grade come to review by default", async () => {
      const script = (call) =>
        JSON.stringify(
          call.system.includes('"pass"')
            ? { reason: "Rude.", pass: !call.prompt.includes("Go away") }
            : { reason: "Unsolved.", score: call.prompt.includes("Third.") ? 1 : 5 },
        );
      const { api, evaluator: polite } = await judgedProject(server, { name: "Polite", output: "pass_fail" }, script);
      const whole = await api.post("/evaluators", { name: "Whole", target: "conversation", samplePercent: 100 });
      await api.post("/conversations", [
        chat("rude", [["Hello?", "Go away."]], { ended: true }),
        chat("unsolved", THREE_TURNS, { ended: true }),
        chat("fine", [["Hello?", "Hello."]], { ended: true }),
      ]);
      await api.settled();
      expect(await queueOf(api)).toEqual([`rude:1 ${polite.id}`, `unsolved:3 ${whole.id}`]);
      expect((await api.get(`/reviews?metric=${whole.id}`)).items).toMatchObject([{ cause: "metric" }]);
      expect((await api.get("/reviews/summary")).groups.map(({ metric }) => metric).sort()).toEqual(
        [polite.id, whole.id].sort(),
      );
    });

    test("a failure that the success judge finds opens at its turn", async () => {
      const api = await otherProject(server);
      const reply = { reason: "Wrong refund.", problem: "Wrong refund", turns: [2], probability: 0.1, success: false };
      const model = await startModel(() => JSON.stringify(reply));
      onTestFinished(() => model.stop());
      await addProvider(api, model);
      await api.post("/evaluators", { template: "success", samplePercent: 100 });
      await api.post("/conversations", chat("a", THREE_TURNS, { ended: true, outcome: false }));
      await api.settled();
      expect(await queueOf(api)).toEqual(["a:2 success"]);
    });

    test("a broken custom rule comes to review", async () => {
      const api = await otherProject(server);
      await api.post("/rules", { name: "no promise", target: "answer", expression: '!answer.contains("promise")' });
      await api.post(
        "/conversations",
        chat("a", [
          ["One?", "I promise."],
          ["Two?", "Fine."],
        ]),
      );
      expect(await queueOf(api)).toEqual(["a:1 no promise"]);
    });

    test("a conversation has one review, at its turn at fault, which follows its scores", async () => {
      const api = await otherProject(server);
      const faithfulness = (value) =>
        api.post("/conversations/a/pipeline-results", { hallucination: { faithfulness: value, turns: [2] } });
      await api.post("/conversations", [
        chat("a", THREE_TURNS),
        chat("mine", THREE_TURNS, { source: "personal_chat", outcome: false }),
      ]);
      await outcome(api, "a", false);
      expect(await queueOf(api)).toEqual(["a:3 outcome"]);
      await faithfulness(0.1);
      expect(await queueOf(api)).toEqual(["a:2 pipeline.hallucination"]);
      await faithfulness(0.9);
      expect(await queueOf(api)).toEqual(["a:3 outcome"]);
      await api.post("/conversations/a/messages", { messages: [user("Four?"), assistant("Fourth.")] });
      expect(await queueOf(api)).toEqual(["a:4 outcome"]);
      await outcome(api, "a", true);
      expect(await queueOf(api)).toEqual([]);

      await outcome(api, "a", false);
      const [{ id }] = (await api.get("/reviews")).items;
      await api.post(`/reviews/${id}/decision`, { decision: "reject" });
      await api.post("/conversations/a/messages", { messages: [user("Five?"), assistant("Fifth.")] });
      expect(await queueOf(api)).toEqual([]);
    });

    test("any metric takes a threshold of its own, which can be reset", async () => {
      const api = await otherProject(server);
      const records = (prefix) => [
        chat(`${prefix}-slow`, [
          ["One?", "Late.", { latencyMs: 9000 }],
          ["Two?", "Quick.", { latencyMs: 5000 }],
        ]),
        chat(`${prefix}-long`, THREE_TURNS),
        chat(`${prefix}-angry`, [["One?", "Sorry."]], { scores: { mood: "angry" } }),
        chat(`${prefix}-failed`, [["One?", "Done."]], { outcome: false }),
        chat(`${prefix}-empty`, [["One?", ""]], { ended: true }),
      ];
      const added = async (prefix) => {
        await api.post("/conversations", records(prefix));
        return (await queueOf(api)).filter((line) => line.startsWith(prefix)).map((line) => line.slice(2));
      };
      const usual = ["empty:1 low_score", "failed:1 outcome"];
      expect(await added("a")).toEqual(usual);
      const own = { latency: { below: 1 }, turns: { above: 2 }, mood: { values: ["angry"] }, outcome: {}, rules: {} };
      await api.patch("/settings", { reviewThresholds: own });
      const { reviewThresholds } = await api.patch("/settings", { reviewThresholds: { latency: { above: 5000 } } });
      expect(reviewThresholds.latency).toEqual({ below: null, above: 5000, values: [], flagged: false });
      expect(await added("b")).toEqual(["angry:1 mood", "long:3 turns", "slow:1 latency"]);
      await api.delete("/metrics/mood");
      await api.patch("/settings", { reviewThresholds: Object.fromEntries(Object.keys(own).map((id) => [id, null])) });
      expect(await added("c")).toEqual(usual);
    });

    test("an import, the past and reported failures bring only some examples of each metric", async () => {
      const api = await otherProject(server);
      const count = async (metric) => (await api.get(`/reviews/summary?metric=${metric}`)).waiting;
      await api.patch("/settings", { reviewThresholds: { latency: { above: 10 } } });
      const slow = (prefix, more) => chats(prefix, 60, () => ({ fields: { latencyMs: 99 }, ...more }));
      await api.post("/conversations?import=true", slow("imported"));
      await api.post("/conversations", slow("old", { startedAt: daysAgo(8) }));
      expect(await count("latency")).toBe(50);
      await api.post("/conversations", slow("live"));
      expect(await count("latency")).toBe(110);

      const failed = chats("failed", 60, () => ({ outcome: false }));
      await api.post("/conversations", failed);
      await api.post("/conversations", failed);
      expect(await count("outcome")).toBe(50);
    });

    test.for([
      [{ nothing: { below: 1 } }, /nothing: there is no such metric/],
      [{ outcome: { below: 1 } }, /no number/],
      [{ outcome: { values: ["no"] } }, /true and false/],
      [{ latency: { values: [true] } }, /is a number/],
      [{ "pipeline.quality": { below: 60 } }, /runs from 0 to 1/],
      [{ cost: { flagged: true } }, /raises no flags/],
    ])("%j is refused", async ([reviewThresholds, message]) => {
      expect((await server.request("PATCH", "/settings", { reviewThresholds })).body.error.message).toMatch(message);
      expect((await server.get("/settings")).reviewThresholds).toEqual({});
    });
  });
});
