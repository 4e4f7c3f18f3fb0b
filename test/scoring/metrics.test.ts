import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { byText, judgedProject, judgedText } from "../evaluators/support.ts";
import { onStore } from "../operations/support.ts";
import { otherProject } from "../support/access.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { chats, dayAgo, daysAgo } from "./support.ts";

const close = (value) => expect.closeTo(value, 6);
const labelled = (call) =>
  JSON.stringify({ reason: "So it reads.", label: judgedText(call).includes("refund") ? "Refund" : "delivery" });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("metrics", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(async () => {
      const { result } = await onStore(server.location, ["doctor"]);
      await server.stop();
      expect(result.problems).toEqual([]);
    });

    test("built-in metrics have a mean, an interval, days and groups", async () => {
      const api = await otherProject(server);
      const usage = { inputTokens: 100, outputTokens: 20 };
      await api.post("/conversations", [
        ...chats("small", 3, () => ({ agent: "ann", fields: { model: "small", usage, latencyMs: 200 } })),
        {
          id: "long",
          agent: "bob",
          messages: [
            ...[
              user("One?"),
              ...toolUse("lookup", "Error: down"),
              assistant("No.", { model: "large", latencyMs: 600 }),
            ],
            ...[user("Two?"), assistant("Yes.", { model: "large", status: "needs_human" })],
          ],
        },
      ]);
      const figured = (await api.get("/metrics?figures=true&agent=ann")).items;
      for (const { id, figures } of figured) expect(await api.get(`/metrics/${id}?agent=ann`)).toMatchObject(figures);
      expect(figured.find(({ id }) => id === "latency").figures).toMatchObject({ count: 3, mean: 200 });
      const own = (await api.get("/metrics?builtIn=false")).items.map(({ id }) => id);
      expect([own.includes("outcome"), own.includes("rules")]).toEqual([true, false]);
      const { items } = await api.get("/metrics");
      expect(items).toContainEqual(
        expect.objectContaining({ id: "latency", target: "answer", type: "number", better: "lower" }),
      );
      for (const { id } of items) expect((await api.get(`/metrics/${id}?by=prompt`)).days).toHaveLength(30);
      for (const { id } of items) expect((await api.get(`/changes?metric=${id}`)).verdict).toBe("not_enough_data");

      expect(await api.get("/metrics/tokens")).toMatchObject({ count: 3, mean: 120, total: 360, labels: [] });
      expect(await api.get("/metrics/cost?agent=bob")).toMatchObject({ count: 0, mean: null, low: null, total: null });
      expect((await api.get("/metrics/latency?by=model")).groups).toMatchObject([
        { value: "small", count: 3, mean: 200 },
        { value: "large", count: 1, mean: 600, low: null },
      ]);
      const turns = await api.get("/metrics/turns?by=model");
      expect(turns).toMatchObject({ count: 4, mean: 1.25, groups: [{ mean: 1 }, { value: "large", mean: 2 }] });
      expect(turns.days.at(-1)).toMatchObject({ day: dayAgo(0), count: 4 });
      expect(turns.days[0]).toMatchObject({ count: 0, mean: null });
      expect(await api.get("/metrics/toolSuccess?agent=bob&by=agent")).toMatchObject({
        mean: 0,
        groups: [{ value: "bob", count: 1 }],
      });
      // Five answers without a loop do not prove that there are none.
      const loops = await api.get("/metrics/tool_loop");
      expect(loops).toMatchObject({ count: 5, mean: 0, low: 0 });
      expect(loops.high).toBeGreaterThan(0.3);

      expect((await api.request("GET", "/metrics/nothing")).status).toBe(404);
      expect((await api.request("GET", "/metrics/turns?by=colour")).body.error.message).toMatch(/^by: must be one of/);
      expect((await api.request("GET", "/changes?metric=nothing")).status).toBe(400);
    });

    test("a conversation of more than one cluster is counted once as it grows", async () => {
      const api = await otherProject(server);
      const turns = Array.from({ length: 75 }, (_, index) => [
        `Q${index}?`,
        `A${index}.`,
        { model: index < 60 ? "a" : "b" },
      ]);
      await api.post("/conversations", chat("long", turns));
      await api.post("/conversations/long/messages", { messages: [user("More?"), assistant("More.", { model: "b" })] });
      expect(await api.get("/metrics/turns?by=model")).toMatchObject({
        count: 1,
        mean: 76,
        groups: [{ value: "a", mean: 76 }],
      });
    });

    test("what changed respects a metric's direction, and blames the model", async () => {
      const api = await otherProject(server);
      const week = (prefix, days, slow) =>
        chats(prefix, 40, (index) => {
          const model = slow && index % 2 ? "large" : "small";
          return { startedAt: daysAgo(days), fields: { model, latencyMs: (model === "large" ? 3000 : 400) + index } };
        });
      await api.post("/conversations", [...week("before", 9, false), ...week("after", 1, true)]);
      const changes = await api.get("/changes?metric=latency");
      expect(changes).toMatchObject({ verdict: "worse", change: close(1300) });
      expect(changes.causes[0]).toMatchObject({ by: "model", value: "large" });
      expect(changes.sentence).toMatch(
        /^The mean of latency rose 1\.3 s \(.*Most of it is model large.*which is at 3\.0 s, up from/,
      );
    });

    test("each evaluator is a metric of its own, and only grades of answers enter an answer's score", async () => {
      const script = (call) => {
        if (call.system.includes('"pass"'))
          return JSON.stringify({ reason: "So.", pass: !call.prompt.includes("Worth 2") });
        return call.system.includes("TONE") ? JSON.stringify({ reason: "So.", score: 5 }) : byText(call);
      };
      const { api, evaluator: accuracy } = await judgedProject(server, {}, script);
      const tone = await api.post("/evaluators", { name: "Tone", rubric: "TONE", samplePercent: 100, agents: ["ann"] });
      const safe = await api.post("/evaluators", { name: "Safe", output: "pass_fail", samplePercent: 100 });
      const whole = await api.post("/evaluators", {
        name: "Whole",
        output: "pass_fail",
        target: "conversation",
        samplePercent: 100,
      });
      await api.post("/conversations", [
        chat(
          "a",
          [
            ["One?", "Worth 2."],
            ["Two?", "Worth 4."],
          ],
          { agent: "ann", ended: true },
        ),
        chat("b", [["One?", "Worth 4."]], { agent: "bob", ended: true }),
      ]);
      await api.settled();
      expect(await api.get(`/metrics/${accuracy.id}`)).toMatchObject({ count: 3, mean: close(175 / 3) });
      expect(await api.get(`/metrics/${tone.id}`)).toMatchObject({ name: "Tone", count: 2, mean: 100 });
      expect(await api.get(`/metrics/${safe.id}`)).toMatchObject({ type: "boolean", count: 3, mean: close(1 / 3) });
      expect(await api.get(`/metrics/${whole.id}?by=agent`)).toMatchObject({
        ...{ target: "conversation", count: 2, mean: 0.5 },
        groups: [
          { value: "ann", mean: 0 },
          { value: "bob", mean: 1 },
        ],
      });
      expect(await api.get("/overview")).toMatchObject({ evaluatorCount: 5 });
      expect(await api.get("/answers/a:1")).toMatchObject({
        score: 62.5,
        evaluations: [{ score: 25 }, { score: 100 }, { output: "pass_fail", score: null, value: false }],
      });
      expect((await api.get("/conversations/b")).evaluations).toMatchObject([{ evaluatorName: "Whole", value: true }]);
      expect((await api.request("PATCH", `/evaluators/${safe.id}`, { output: "grade" })).status).toBe(400);

      await api.delete("/conversations/a");
      await api.delete(`/evaluators/${whole.id}`);
      expect(await api.get(`/metrics/${whole.id}`)).toMatchObject({ count: 2, mean: 0.5 });
      expect((await api.get("/metrics")).items.map(({ id }) => id)).not.toContain(whole.id);
    });

    test("a conversation is judged again when it grows, and not when it only ends", async () => {
      const { api, model, evaluator } = await judgedProject(server, { target: "conversation" });
      await api.patch("/settings", { pipelines: { idleMinutes: 0 } });
      await api.post("/conversations", chat("a", [["One?", "Worth 4."]]));
      await api.settled();
      await api.post("/conversations", chat("a", [["One?", "Worth 4."]], { ended: true }));
      await api.settled();
      expect(model.calls).toHaveLength(1);
      await api.post(
        "/conversations",
        chat("a", [
          ["One?", "Worth 4."],
          ["Two?", "Worth 5."],
        ]),
      );
      await api.settled();
      expect(await api.get(`/metrics/${evaluator.id}`)).toMatchObject({ count: 1, mean: 100 });
      expect((await api.get("/answers/a:1")).evaluations).toEqual([]);
    });

    test("a conversation with missing steps is not judged as if it were whole", async () => {
      const { api, model } = await judgedProject(server, { target: "conversation" });
      const turns = [
        ["One?", "Worth 4."],
        ["Two?", "Worth 4.", { stepsMissing: true }],
      ];
      await api.post("/conversations", chat("a", turns, { ended: true }));
      await api.settled();
      expect((await api.get("/conversations/a")).evaluations).toMatchObject([{ skipped: "not_captured" }]);
      expect(model.calls).toEqual([]);
    });

    test.for(["answer", "conversation"])("a label of each %s is a filter, a group and a cause", async (target) => {
      const fields = { name: "Intent", output: "label", choices: ["refund", "delivery"], target };
      const { api, evaluator } = await judgedProject(server, fields, labelled);
      const week = (prefix, days, refunds) =>
        chats(prefix, 30, (index) => ({
          ...{ startedAt: daysAgo(days), ended: true },
          answer: index < refunds ? "About your refund." : "On its way.",
          fields: { latencyMs: (index < refunds ? 5000 : 100) + index },
        }));
      const records = [...week("before", 9, 3), ...week("after", 1, 21)];
      await api.post("/conversations", records);
      await api.settled();
      const { id } = evaluator;
      const expected = {
        count: 60,
        mean: null,
        labels: [
          { label: "delivery", count: 36, share: 0.6 },
          { label: "refund", share: 0.4 },
        ],
      };
      expect(await api.get(`/metrics/${id}`)).toMatchObject(expected);
      const refunds = `label[${id}]=refund`;
      expect(await api.get(`/overview?${refunds}`)).toMatchObject({ answers: 24, conversations: 24 });
      expect((await api.get(`/answers?${refunds}`)).items).toHaveLength(24);
      expect((await api.get(`/conversations?${refunds}`)).items).toHaveLength(24);
      expect((await api.get(`/metrics/latency?by=${id}`)).groups).toMatchObject([
        { value: "delivery" },
        { value: "refund", count: 24 },
      ]);

      const { causes } = await api.get("/changes?metric=latency");
      expect(causes[0]).toMatchObject({ by: id, value: "refund", kind: "traffic", label: "Intent refund" });
      expect((await api.get(causes[0].link)).items).toHaveLength(21);
      expect(await api.get(`/changes?metric=${id}`)).toMatchObject({
        share: "refund",
        verdict: "higher",
        change: close(0.6),
      });

      // The labels stay through a re-send, and go with the text that earned them.
      await api.post(
        "/conversations",
        records.map((record) => ({ ...record, channel: "mail" })),
      );
      expect(await api.get(`/overview?${refunds}`)).toMatchObject({ answers: 24, conversations: 24 });
      await api.post("/conversations", { ...records[0], source: "personal_chat" });
      await api.post("/conversations", chat("before-1", [["Question 1?", "On its way."]], { ended: true }));
      await api.settled();
      expect(await api.get(`/overview?${refunds}`)).toMatchObject({ answers: 22, conversations: 22 });
    });

    test("a pipeline is a metric that can blame a prompt", async () => {
      const api = await otherProject(server);
      for (const [prefix, days, version] of [
        ["before", 9, "1"],
        ["after", 1, "2"],
      ]) {
        const key = (index) => (index % 2 ? "billing" : "support");
        const records = chats(prefix, 24, (index) => ({
          ...{ startedAt: daysAgo(days), agent: key(index) },
          fields: { prompt: { key: key(index), version: index % 2 ? "1" : version } },
        }));
        await api.post("/conversations", records);
        for (const [index, { id }] of records.entries()) {
          const faithfulness = (version === "2" && index % 2 === 0 ? 0.2 : 0.9) + index / 1000;
          await api.post(`/conversations/${id}/pipeline-results`, { hallucination: { faithfulness } });
        }
      }
      for (const metric of ["pipeline.hallucination", "overall"]) {
        const { verdict, causes } = await api.get(`/changes?metric=${metric}`);
        expect([verdict, causes[0].by, causes[0].value]).toEqual(["worse", "prompt", "support@2"]);
      }
      expect((await api.get("/metrics/overall")).mean).toEqual(close((await api.get("/monitor")).overall));
    });
  });
});
