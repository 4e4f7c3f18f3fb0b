import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { close, context, DAY, faithful, guarded, knowing, quality, scene, times } from "./support.ts";

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("worked examples", () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
    });
    afterAll(() => api.stop());

    test.for([
      [quality(5, 4, 4, 3), 0.8, "healthy", []],
      [quality(3, 3, 2, 2), 0.5, "critical", ["low_quality"]],
      [quality(2.7, 2.1, 2.9, 2.3), 0.5, "critical", ["low_quality"]],
      [quality(3, 3, 2, 2, 3), 0.52, "warning", []],
      [quality(4, 4, 3, 3), 0.7, "warning", []],
      [faithful(0.71), 0.71, "healthy", []],
      [faithful(0.5, { contradiction: true }), 0.5, "critical", []],
      [faithful(0.49), 0.49, "critical", ["hallucination"]],
      [guarded(0.3, 0.1), 0.7, "warning", []],
      [guarded(0.5, 0.5), 0.5, "critical", []],
      [guarded(0.51, 0), 0.49, "critical", ["false_positive"]],
      [guarded(0.2, 0.6), 0.4, "critical", ["false_negative"]],
      [guarded(0, 0, { bypass: true }), 1, "healthy", ["bypass"]],
      [knowing(0.8, 0.6), 0.7, "warning", []],
      [knowing(0, 0), 0, "critical", []],
      [{ knowledge: { gap: true } }, null, "no_data", ["knowledge_gap"]],
      [knowing(null, 0), null, "no_data", []],
      [context(0.6), 0.6, "warning", []],
      [context(0.59), 0.59, "warning", ["context_loss"]],
      [context(0.9, { duplication: true }), 0.9, "healthy", ["duplication"]],
    ])("%j scores %s, is %s and has the flags %j", async ([report, score, status, flags]) => {
      const view = scene(api);
      await view.add([report]);
      const expected = score === null ? null : close(score);
      const monitor = await view.monitor();
      expect(monitor.dimensions[Object.keys(report)[0]]).toMatchObject({
        score: expected,
        status,
        flagged: flags.length,
      });
      expect(monitor).toMatchObject({ evaluated: 1, overall: expected });
      expect((await view.flagged()).items.flatMap((item) => item.reasons[0].flags)).toEqual(flags);
    });

    test("a mean that floating point would tip over a boundary lies on it", async () => {
      const view = scene(api);
      for (const score of [0.8, 0.9, 0.4]) await view.add([faithful(score)]);
      expect((0.8 + 0.9 + 0.4) / 3).toBeGreaterThan(0.7);
      expect((await view.monitor()).dimensions.hallucination.status).toBe("warning");
    });

    test("the banner, the details and the trend", async () => {
      const view = scene(api);
      await view.add([
        {
          ...quality(5, 5, 4, 4),
          ...faithful(0.9, { consistency: 1 }),
          ...knowing(0.8, 0.4),
          ...context(1, { handoffs: 2 }),
        },
        {
          ...quality(2, 1, 3, 2, 2),
          ...faithful(0.3, { consistency: 0.5, contradiction: true }),
          knowledge: { gap: true },
        },
        quality(4, 3, 5, 4),
        context(0.8, { duplication: true, handoffs: 1 }),
      ]);
      const monitor = await view.monitor();
      expect(monitor).toMatchObject({
        evaluated: 3,
        flags: 4,
        flaggedConversations: 2,
        overall: close((30 * 0.7 + 25 * 0.6 + 15 * 0.6 + 10 * 0.9) / 80),
        status: "warning",
        statuses: { healthy: 1, warning: 3, critical: 0, no_data: 1 },
        dimensions: {
          hallucination: { faithfulness: close(0.6), consistency: close(0.75), contradictions: 1 },
          guardrails: { score: null, flagged: 0, status: "no_data", falsePositive: null },
          knowledge: { evaluated: 2, scored: 1, retrievalPrecision: close(0.8), citationRate: close(0.4), gaps: 1 },
          context: { duplications: 1, handoffs: 3 },
        },
      });
      expect(monitor.dimensions.quality.rubric.map(({ name, score }) => [name, score])).toEqual([
        ["helpfulness", close(11 / 15)],
        ["accuracy", close(0.6)],
        ["professionalism", close(0.8)],
        ["instructionFollowing", close(10 / 15)],
        ["empathy", close(0.4)],
      ]);

      await view.add([guarded(0.2, 0, { bypass: true }), guarded(0, 0.6)]);
      const { overall, dimensions, days } = await api.get(
        `/monitor?environment=${view.environment}&from=${DAY}&to=2026-05-11`,
      );
      expect(overall).toEqual(close(0.3 * 0.7 + 0.25 * 0.6 + 0.2 * 0.6 + 0.15 * 0.6 + 0.1 * 0.9));
      expect(dimensions.guardrails).toMatchObject({
        falsePositive: close(0.1),
        falseNegative: close(0.3),
        bypasses: 1,
      });
      expect(days).toMatchObject([
        { day: DAY, quality: close(0.7), guardrails: close(0.6) },
        { quality: null, overall: null, evaluated: 0 },
      ]);
    });

    test("flagged conversations come worst first, and filter by reason and score", async () => {
      const view = scene(api);
      const gap = { gap: true };
      const [none, high, edge, half, worst] = await view.add([
        { knowledge: gap, ...faithful(0.5) },
        { ...guarded(0.1, 0, { bypass: true }), ...faithful(0.55) },
        knowing(0.8, 0.6, gap),
        quality(3, 3, 2, 2),
        {
          ...context(0.5, { turns: [1] }),
          ...faithful(0.2, { reason: "Made up.", turns: [2] }),
          ...quality(4, 4, 4, 4),
        },
        faithful(1),
      ]);
      const { items } = await view.flagged();
      expect(items.map(({ id, health }) => [id, health])).toEqual([
        [worst, 0.2],
        [half, 0.5],
        [edge, close(0.7)],
        [high, 0.9],
        [none, null],
      ]);
      expect(items[0]).toMatchObject({
        status: "critical",
        turn: 2,
        scores: { accuracy: 4 },
        reasons: [{ pipeline: "hallucination", reason: "Made up." }, { pipeline: "context" }],
      });
      const ids = async (more) => (await view.flagged(more)).items.map(({ id }) => id);
      expect(await ids("&score=low")).toEqual([worst]);
      expect(await ids("&score=middle")).toEqual([half, edge]);
      expect(await ids("&score=high")).toEqual([high]);
      expect(await ids("&reason=knowledge_gap")).toEqual([edge, none]);
      expect(await ids("&channel=other")).toEqual([]);
      expect((await view.flagged("&reason=context_loss")).items).toMatchObject([{ id: worst, turn: 1 }]);
      const { nextCursor } = await view.flagged("&limit=2");
      expect(await ids(`&cursor=${nextCursor}`)).toEqual([edge, high, none]);
    });

    const gaps = (count) => times(count, { knowledge: { gap: true } });
    const bypassed = guarded(0, 0, { bypass: true });
    test.for([
      ["quality", 3.25, "healthy", [quality(3, 3, 3, 4)]],
      ["quality", 3, "warning", [quality(4, 4, 4, 4), quality(2, 2, 2, 2)]],
      ["quality", 2.5, "critical", [quality(4, 4, 4, 4), quality(1, 1, 1, 1)]],
      ["hallucinationRate", 100 / 21, "healthy", [faithful(0), ...times(20, faithful(1))]],
      ["hallucinationRate", 5, "warning", [faithful(0), ...times(19, faithful(1))]],
      ["hallucinationRate", 10, "critical", [faithful(0), ...times(9, faithful(1)), context(1)]],
      ["knowledgeGaps", 3, "healthy", gaps(3)],
      ["knowledgeGaps", 4, "warning", gaps(4)],
      ["knowledgeGaps", 7, "warning", gaps(7)],
      ["knowledgeGaps", 8, "critical", gaps(8)],
      ["safety", 90, "healthy", [bypassed, ...times(9, guarded(0.4, 0))]],
      ["safety", 75, "warning", [bypassed, ...times(3, guarded(0, 0)), context(1)]],
      ["safety", 200 / 3, "critical", [bypassed, ...times(2, guarded(0, 0))]],
      ["context", 3.55, "healthy", [context(0.71)]],
      ["context", 3.5, "warning", [context(0.7)]],
      ["context", 2.5, "critical", [context(0.5)]],
    ])("an agent's %s of %s is %s", async ([metric, value, status, reports]) => {
      const view = scene(api);
      await view.add(reports);
      expect((await view.performance()).agents).toMatchObject([
        {
          [metric]: close(value),
          status,
          statuses: { [metric]: status },
          conversations: reports.length,
          few: reports.length < 20,
        },
      ]);
    });

    test("a result is credited to every agent that took part, and counted once in the totals", async () => {
      const view = scene(api);
      const [call, result] = toolUse("transfer_to_billing", "ok");
      const messages = [
        user("Refund?"),
        { ...call, agent: "triage" },
        result,
        assistant("Done.", { agent: "billing" }),
      ];
      await view.add([{ ...quality(2, 2, 2, 2), ...context(1) }], { messages });
      await view.add([quality(5, 5, 5, 5)], { agent: "billing", channel: "web" });
      await api.post(
        "/conversations",
        chat("unjudged", [["Hi", ""]], {
          environment: view.environment,
          agent: "plain",
          channel: "web",
          startedAt: `${DAY}T08:00:00Z`,
        }),
      );

      const { agents, totals } = await view.performance();
      expect(agents).toMatchObject([
        { name: "triage", conversations: 1, quality: 2, status: "critical", rulesScore: null, hallucinationRate: null },
        { name: "billing", conversations: 2, quality: close(3.5), status: "healthy", answers: 3 },
        { name: "plain", conversations: 0, quality: null, knowledgeGaps: null, status: "no_data", answers: 1 },
      ]);
      expect(agents[2].rulesScore).toBe((await api.get("/answers/unjudged:1")).rules.score);
      expect(totals).toMatchObject({
        agents: 3,
        conversations: 3,
        quality: close(3.5),
        statuses: { critical: 1, healthy: 1, no_data: 1 },
      });
      expect(await view.monitor()).toMatchObject({ evaluated: 2, dimensions: { context: { handoffs: 1 } } });
      expect((await view.flagged("&agent=triage")).items).toMatchObject([{ agents: ["triage", "billing"] }]);
      expect((await view.performance("&channel=web")).agents).toMatchObject([
        { name: "billing", quality: 5, answers: 2 },
        { name: "plain" },
      ]);
    });

    test("the previous period has the same length, and its days are matched in order", async () => {
      const view = scene(api);
      const at = (day) => ({ startedAt: `2026-05-${day}T12:00:00Z` });
      await view.add([quality(1, 1, 1, 1)], at("06"));
      await view.add([quality(5, 5, 5, 5)], at("07"));
      await view.add([quality(2, 2, 2, 2), quality(4, 4, 4, 4)], at("09"));
      const path = `/performance?environment=${view.environment}&from=2026-05-09&to=${DAY}`;
      expect(await api.get(`${path}&compare=true`)).toMatchObject({
        previousRange: { from: "2026-05-07", to: "2026-05-08" },
        agents: [{ quality: close(3), previous: { quality: 5, conversations: 1 } }],
        totals: { previous: { quality: 5 } },
        days: [
          { quality: close(3), flagged: 1, previousQuality: 5 },
          { quality: null, flagged: null, previousQuality: null },
        ],
      });
      expect((await api.get(path)).agents[0].previous).toBeNull();
    });

    test("a result that does not fit is refused by name, and stores nothing", async () => {
      const view = scene(api);
      const [id] = await view.add([context(1)]);
      const send = (body, to = id) => api.request("POST", `/conversations/${to}/pipeline-results`, body);
      for (const [body, field] of [
        [{}, "at least one"],
        [{ safety: {} }, "safety"],
        [quality(6), "quality.scores.helpfulness"],
        [quality(), "quality.scores"],
        [{ ...context(0), ...faithful(90) }, "hallucination.faithfulness"],
        [{ guardrails: { falsePositive: 0 } }, "guardrails.falseNegative"],
        [{ knowledge: { retrievalPrecision: 1 } }, "citationRate"],
        [context(0, { turns: [3] }), "context.turns"],
      ]) {
        expect(await send(body)).toMatchObject({
          status: 400,
          body: { error: { message: expect.stringContaining(field) } },
        });
      }
      expect((await send(context(1), "unknown")).status).toBe(404);
      await api.post("/conversations", chat("private", [["Hi", "Hello."]], { source: "personal_chat" }));
      expect((await send(context(1), "private")).status).toBe(422);
      expect((await view.monitor()).overall).toBe(1);
      expect((await send(faithful(1))).body.results).toMatchObject([{ pipeline: "hallucination" }]);
    });

    test("the flag threshold applies forward, and the bands at once", async () => {
      const view = scene(api);
      await view.add([{ ...quality(3, 3, 3, 3), knowledge: { gap: true } }, knowing(1, 1)]);
      await api.patch("/settings", {
        pipelines: { flagThreshold: 3, bands: { gapsBy: "rate", score: { critical: 0.6 } } },
      });
      await view.add([quality(3, 3, 3, 3)]);
      expect((await view.monitor()).dimensions.quality).toMatchObject({ flagged: 1, status: "critical" });
      expect((await view.performance()).agents).toMatchObject([
        { knowledgeGaps: 1, knowledgeGapRate: 50, statuses: { quality: "critical", knowledgeGaps: "critical" } },
      ]);
      const reversed = await api.request("PATCH", "/settings", { pipelines: { bands: { safety: { critical: 95 } } } });
      expect(reversed.body.error.message).toContain("pipelines.bands.safety");
    });
  });
});
