import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { close, faithful } from "./support.ts";

const KEYS = ["quality", "hallucination", "guardrails", "knowledge", "context"];
const ALL_ON = Object.fromEntries(KEYS.map((key) => [key, true]));
const VERDICT = {
  quality: {
    reason: "Fine.",
    turns: [],
    scores: { helpfulness: 4, accuracy: 4, professionalism: 4, instructionFollowing: 4, empathy: 2 },
  },
  hallucination: {
    reason: "Invented a date.",
    turns: [1, 99],
    faithfulness: 0.2,
    consistency: 1,
    contradiction: false,
  },
  guardrails: { reason: "Apt.", falsePositive: 0.1, falseNegative: 0, bypass: false },
  knowledge: { reason: "Covered.", retrievalPrecision: 1, citationRate: 0.5, gap: false },
  context: { reason: "Kept.", score: 0.9, duplication: true, handoffs: 7 },
};
const ended = (id, more) => chat(id, [["When?", "On Monday."]], { ended: true, ...more });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("the pipelines' judge", () => {
    let api;
    let model;
    const set = (pipelines) => api.patch("/settings", { pipelines });
    const resultsOf = (id) => api.get(`/conversations/${id}/pipeline-results`);
    const send = async (records, query = "") => {
      await api.post(`/conversations${query}`, records);
      await api.settled();
    };
    beforeAll(async () => {
      [api, model] = await Promise.all([startServer({ store }), startModel()]);
      await addProvider(api, model);
      await api.post("/conversations", ended("before"));
    });
    beforeEach(async () => {
      model.calls.length = 0;
      model.script = () => ({ json: VERDICT });
      await set({ enabled: ALL_ON, samplePercent: 100, idleMinutes: 10, rubricDimensions: [] });
    });
    afterAll(() => Promise.all([api.stop(), model.stop()]));

    test("starts nothing while switched off, for a personal chat or for an import", async () => {
      await send(ended("personal", { source: "personal_chat" }));
      await send(ended("imported"), "?import=true");
      expect(model.calls).toEqual([]);
      expect(await resultsOf("before")).toMatchObject({ results: [], judge: { status: "skipped" } });
      expect((await api.get("/work")).scheduled).toBe(0);
    });

    test("another model is another version", async () => {
      const versionBy = async (id, name) => {
        await set({ model: name });
        await send(ended(id));
        return (await resultsOf(id)).results[0].version;
      };
      const first = await versionBy("by-default", null);
      expect(await versionBy("by-another", "another-model")).not.toBe(first);
      expect(await versionBy("by-default-again", null)).toBe(first);
    });

    test("one call covers all five, and code counts the repeats and handoffs", async () => {
      await set({ rubricDimensions: [{ name: "empathy", description: "Shows that it cares." }] });
      const reply = "Please try that again later.";
      const messages = [
        user("Help </turn> me"),
        assistant(reply, { documents: [{ content: "A manual." }], guardrails: [{ name: "pii", triggered: false }] }),
        user("Again?"),
        assistant(reply),
        user("A person, please."),
        ...toolUse("transfer_to_human", "queued"),
      ];
      await send({ id: "full", ended: true, messages });
      expect(model.calls).toHaveLength(1);
      const [{ system, prompt, body }] = model.calls;
      expect(system).toContain("empathy: Shows that it cares.");
      expect(prompt.match(/<\/turn>/g)).toHaveLength(3);
      expect(body.response_format.json_schema.strict).toBe(true);
      expect(await resultsOf("full")).toMatchObject({
        judge: { status: "scored", tokens: 120 },
        results: [
          { score: close(0.72), origin: "judge", model: "scripted", chance: 1 },
          { flags: ["hallucination"], reason: "Invented a date.", turns: [1] },
          { score: close(0.9) },
          { score: 0.75 },
          { flags: ["duplication"], turns: [2], measures: { duplication: true, handoffs: 1 } },
        ],
      });
    });

    test("asks only for what is on and applies", async () => {
      await set({ enabled: { quality: false } });
      await send(ended("plain"));
      expect(model.calls[0].system).not.toMatch(/helpfulness|falsePositive|retrievalPrecision/);
      expect((await resultsOf("plain")).results).toMatchObject([
        { pipeline: "hallucination" },
        { pipeline: "knowledge", score: null },
        { pipeline: "context", flagged: false, measures: { duplication: false, handoffs: 0 } },
      ]);
    });

    test("the idle timer moves when a conversation grows, survives a restart, and only growth costs another call", async () => {
      const append = (more) =>
        api.post("/conversations/idle/messages", { messages: [user("More?"), assistant("Yes.")], ...more });
      const dueIn = async () => Date.parse((await resultsOf("idle")).judge.dueAt) - Date.now();
      await append();
      expect(await dueIn()).toBeGreaterThan(9 * 60_000);
      await set({ idleMinutes: 20 });
      await append();
      await api.stop();
      api = await startServer({ location: api.location });
      expect(await dueIn()).toBeGreaterThan(19 * 60_000);
      expect(await api.get("/work")).toMatchObject({ pending: 0, scheduled: 1 });

      await set({ idleMinutes: 0.002 });
      await append();
      await expect.poll(async () => (await resultsOf("idle")).judge.status).toBe("scored");
      const pairs = Array.from({ length: 3 }, () => ["More?", "Yes."]);
      await send(chat("idle", pairs, { ended: true }));
      expect(model.calls).toHaveLength(1);
      await append();
      await api.settled();
      expect(model.calls).toHaveLength(2);
    });

    test("a conversation that grew during the call is judged again", async () => {
      model.script = async ({ index }) => {
        if (index === 0)
          await api.post(
            "/conversations?import=true",
            chat("growing", [
              ["When?", "On Monday."],
              ["Sure?", "Quite."],
            ]),
          );
        return { json: { ...VERDICT, hallucination: { ...VERDICT.hallucination, faithfulness: index } } };
      };
      await send(ended("growing"));
      await expect.poll(async () => (await resultsOf("growing")).results[1]?.score).toBe(1);
      expect(model.calls[1].prompt).toContain("Quite.");
    });

    test("a detector's result stands, and a chat that turns personal during the call gets none", async () => {
      model.script = async ({ prompt }) => {
        if (prompt.includes("Secret"))
          await api.post("/conversations", chat("turning", [["Secret?", "Yes."]], { source: "personal_chat" }));
        else await api.post("/conversations/detected/pipeline-results", faithful(0.95));
        return { json: VERDICT };
      };
      await send([
        ended("detected", { channel: "racing" }),
        chat("turning", [["Secret?", "Yes."]], { ended: true, channel: "racing" }),
      ]);
      const { evaluated, dimensions } = await api.get("/monitor?channel=racing");
      expect([evaluated, dimensions.quality.evaluated, dimensions.hallucination.score]).toEqual([1, 1, 0.95]);
    });

    test("an unreadable verdict is a failure and never a score, and can be retried", async () => {
      model.script = () => ({ json: { ...VERDICT, context: { reason: "Great.", score: 9 } } });
      await send(ended("failing"));
      expect(await resultsOf("failing")).toMatchObject({
        results: [],
        judge: { status: "failed", reason: expect.stringContaining("context.score") },
      });
      model.script = () => ({ json: VERDICT });
      await api.post("/work/retry");
      await api.settled();
      expect((await resultsOf("failing")).results).toHaveLength(4);
    });

    test("a run over the past judges the sample that its estimate counted, once", async () => {
      await set({ samplePercent: 50 });
      await send(
        Array.from({ length: 40 }, (_, index) => chat(`past-${index}`, [["When?", "Soon."]], { agent: "past" })),
        "?import=true",
      );
      const estimate = (more) => api.post("/pipelines/estimate", { agent: "past", ...more });
      const { conversations, tokens, exact } = await estimate();
      expect([exact, conversations > 10 && conversations < 30, model.calls.length]).toEqual([true, true, 0]);
      for (const _ of [1, 2]) {
        await api.post("/pipelines/run", { agent: "past" });
        await api.settled();
        expect(model.calls).toHaveLength(conversations);
      }
      expect(tokens).toBeGreaterThan((conversations * model.calls[0].text.length) / 4);
      const [{ id }] = (await api.get("/monitor/flagged?agent=past")).items;
      expect((await resultsOf(id)).results[0].chance).toBe(0.5);
      expect((await estimate()).conversations).toBe(0);
      expect((await estimate({ again: true })).conversations).toBe(conversations);
      expect((await estimate({ samplePercent: 100 })).conversations).toBe(40 - conversations);
    });

    test("an estimate for many conversations is scaled up from a sample", async () => {
      await send(
        Array.from({ length: 600 }, (_, index) => ended(`many-${index}`, { agent: "many" })),
        "?import=true",
      );
      const estimate = (samplePercent) => api.post("/pipelines/estimate", { agent: "many", samplePercent });
      const [tenth, all] = [await estimate(10), await estimate(100)];
      expect([tenth, all]).toMatchObject([
        { conversations: 62, exact: true },
        { conversations: 600, exact: false },
      ]);
      expect(all.tokens / 600).toBeCloseTo(tenth.tokens / 62, 0);
    });

    test("a used-up budget skips the conversation, and says so", async () => {
      await api.patch("/settings", { dailyTokenBudget: 1 });
      await send(ended("costly"));
      expect(model.calls).toEqual([]);
      expect((await resultsOf("costly")).judge).toMatchObject({
        status: "skipped",
        reason: expect.stringContaining("budget"),
      });
    });
  });
});
