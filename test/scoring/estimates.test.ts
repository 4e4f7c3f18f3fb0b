import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { byText, evaluationOf, judgedProject } from "../evaluators/support.ts";
import { onStore } from "../operations/support.ts";
import { STORES, startServer } from "../support/server.ts";
import { chats, daysAgo } from "./support.ts";

/** A tenth of them are bad, and have been complained of. */
const week = (prefix, days, rated = true) =>
  chats(prefix, 120, (index) => ({
    startedAt: daysAgo(days),
    answer: index < 12 ? "Worth 1." : "Worth 5.",
    fields: index < 12 && rated ? { rating: "not_helpful" } : {},
  }));

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("estimates and the budget", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(async () => {
      const { result } = await onStore(server.location, ["doctor"]);
      await server.stop();
      expect(result.problems).toEqual([]);
    });

    test("days on which only complaints were judged have no estimate, until a sample of them is scored", async () => {
      const { api, evaluator } = await judgedProject(server);
      await api.post("/conversations?import=true", week("before", 9, false));
      for (let index = 0; index < 12; index++)
        await api.put(`/answers/before-${index}:1/rating`, { rating: "not_helpful" });
      await api.post("/conversations", week("after", 1));
      await api.settled();

      const overview = await api.get("/overview");
      expect(overview).toMatchObject({ evaluatorCount: 132, estimate: { mean: 90 } });
      expect(overview.days.at(-10)).toMatchObject({ evaluatorCount: 12, evaluatorMean: 0, estimate: null });
      expect((await api.get(`/metrics/${evaluator.id}`)).days.at(-10)).toMatchObject({ count: 12, mean: null });
      for (const metric of ["evaluators", evaluator.id]) {
        expect((await api.get(`/changes?metric=${metric}`)).verdict).toBe("not_enough_data");
      }

      await api.post(`/evaluators/${evaluator.id}/score-past`, {});
      await api.settled();
      expect(await api.get("/changes?metric=evaluators")).toMatchObject({ verdict: "no_clear_change", change: 0 });
    });

    test("with a sample of 0%, complaints give no estimate and set off no alert", async () => {
      const { api } = await judgedProject(server, { samplePercent: 0 });
      await api.post("/conversations", week("now", 0));
      await api.settled();
      expect(await api.get("/overview")).toMatchObject({ evaluatorCount: 12, estimate: null });
      const rule = { name: "Low", metric: "evaluators", delayMinutes: 0, condition: { type: "threshold", value: 50 } };
      const { id } = await api.post("/alerts", rule);
      expect(await api.post(`/alerts/${id}/check`)).toMatchObject({ state: "ok", lastCheck: { value: null } });
    });

    test("an old score stays until its successor exists", async () => {
      let broken = false;
      const { api, evaluator } = await judgedProject(server, {}, (call) => (broken ? "No verdict." : byText(call)));
      await api.post(
        "/conversations",
        chats("a", 5, () => ({ answer: "Worth 4." })),
      );
      await api.settled();
      const figures = { evaluatorCount: 5, estimate: { mean: 75 } };

      broken = true;
      await api.patch(`/evaluators/${evaluator.id}`, { rubric: "Stricter." });
      await api.post(`/evaluators/${evaluator.id}/score-past`, { rescore: true });
      await api.settled();
      expect(await api.get("/overview")).toMatchObject(figures);
      const standing = { status: "scored", score: 75, version: 1, reason: "As scripted." };
      expect(await evaluationOf(api, "a-0:1")).toMatchObject({ ...standing, rescoring: { status: "failed" } });

      broken = false;
      await api.patch("/settings", { dailyTokenBudget: 1 });
      await api.post("/work/retry");
      await api.settled();
      expect(await api.get("/overview")).toMatchObject(figures);
      expect(await evaluationOf(api, "a-0:1")).toMatchObject({ ...standing, rescoring: { status: "pending" } });

      await api.patch("/settings", { dailyTokenBudget: 0 });
      await api.settled();
      expect(await api.get("/overview")).toMatchObject(figures);
      expect(await evaluationOf(api, "a-0:1")).toMatchObject({ version: 2, rescoring: null });
    });

    test("what the budget turns away is counted and listed, and goes on when the budget is raised", async () => {
      const faithful = JSON.stringify({
        hallucination: { reason: "So.", turns: [], faithfulness: 1, consistency: 1, contradiction: false },
      });
      const { api } = await judgedProject(server, {}, (call) =>
        call.system.includes("faithfulness") ? faithful : byText(call),
      );
      await api.post(
        "/conversations",
        chats("first", 1, () => ({})),
      );
      await api.settled();
      await api.patch("/settings", { dailyTokenBudget: 1, pipelines: { enabled: { hallucination: true } } });
      const rating = (index) => (index === 0 ? { rating: "not_helpful" } : {});
      await api.post(
        "/conversations",
        chats("late", 3, (index) => ({ ended: true, fields: rating(index) })),
      );
      await api.settled();

      expect(await api.get("/work")).toMatchObject({ waitingForBudget: 1, skippedForBudget: 5 });
      expect((await api.get("/usage")).days.at(-1).skipped).toBe(6);
      expect((await api.get("/work/over-budget")).items).toMatchObject([
        { answerId: "late-0:1", occasion: "not_helpful" },
      ]);
      const first = await api.get("/work/over-budget?status=skipped&limit=3");
      const rest = await api.get(`/work/over-budget?status=skipped&cursor=${first.nextCursor}`);
      expect([...first.items, ...rest.items].map(({ judge }) => judge).sort()).toEqual([
        "Pipelines",
        "Pipelines",
        "Pipelines",
        "Quality",
        "Quality",
      ]);
      expect(await evaluationOf(api, "late-0:1")).toMatchObject({
        status: "pending",
        reason: expect.stringMatching(/waits for room/),
      });

      await api.patch("/settings", { dailyTokenBudget: 1_000_000 });
      await api.settled();
      expect(await api.get("/work")).toMatchObject({ waitingForBudget: 0, skippedForBudget: 0 });
      expect((await api.get("/overview")).evaluatorCount).toBe(4);
      expect((await api.get("/monitor")).evaluated).toBe(3);
    });
  });
});
