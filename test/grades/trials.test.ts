// @module-tag full
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { isHeld } from "../../src/core/grades/held-half.ts";
import { untilCalls } from "../evaluators/support.ts";
import { otherProject } from "../support/access.ts";
import { cli } from "../support/cli.ts";
import { STORES, startServer } from "../support/server.ts";
import { caseIn, cases, gradedProject, gradesFor, isDraftCall } from "./support.ts";

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("trials", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("a better draft is written from one half, recommended on the other, and adopted by a person", async () => {
      const { api, model, path, run } = await gradedProject(server, 80, {
        notes: (number) => ({ note: `Note ${number}.` }),
      });
      const trial = await run({ kind: "improve" });
      const held = cases(80).filter(({ id }) => isHeld(id)).length;
      expect(trial).toMatchObject({
        ...{ status: "done", recommended: true, reason: "It was too lenient.", tried: { rubric: "Errs on 0%." } },
        result: { verdict: "better", broken: 0, tryNumber: 1, after: { compared: held, agreement: 1 } },
        cost: { tokens: 120 * (80 + 1 + held) },
      });
      const { prompt } = model.calls.find(isDraftCall);
      const read = [...prompt.matchAll(/(?:Case|Note) (\d+)\./g)].map(([, number]) => `c${number}`);
      expect(read.length).toBeGreaterThan(10);
      expect(read.filter(isHeld)).toEqual([]);
      expect(await api.get(path)).toMatchObject({ version: 1, rubric: "Errs on 35%." });

      expect((await (await otherProject(server)).request("POST", `/trials/${trial.id}/adopt`)).status).toBe(404);
      expect(await api.post(`/trials/${trial.id}/adopt`)).toMatchObject({
        version: 2,
        rubric: "Errs on 0%.",
        model: null,
      });
      expect((await api.request("POST", `/trials/${trial.id}/adopt`)).status).toBe(409);
      // The half that it was drafted from would flatter it.
      expect(await api.get(`${path}/trust`)).toMatchObject({
        graded: 80,
        compared: held,
        leftOut: 80 - held,
        unjudged: 0,
        kappa: 1,
      });
    });

    test("another rubric or model shows what it fixed and broke, and its cost, and pays for no verdict twice", async () => {
      const { api, model, path, run } = await gradedProject(server, 80);
      await api.patch("/settings", {
        prices: ["scripted", "other"].map((name) => ({ model: name, input: 10, output: 50 })),
      });
      expect(await api.post(`${path}/trials/estimate`, { model: "other" })).toMatchObject({
        calls: 160,
        tryNumber: 1,
        dollars: expect.any(Number),
      });
      const { result, changes, cost, recommended, id } = await run({ model: "other" });
      expect([recommended, result.fixed > 0, result.broken > 0]).toEqual([false, true, true]);
      expect(result.after.agreement - result.before.agreement).toBeCloseTo((result.fixed - result.broken) / 80);
      expect(changes).toHaveLength(result.fixed + result.broken);
      for (const { change, grade, after } of changes) expect(after === grade).toBe(change === "fixed");
      expect(cost).toEqual({ tokens: 19_200, dollars: expect.closeTo(160 * 0.002), unpricedModel: null });

      const env = { MARKSHEET_URL: server.url, MARKSHEET_KEY: api.key };
      const tried = await cli(["evaluator", "try", "Quality", "--rubric", "-"], { env, input: "Errs on 0%." });
      expect(tried).toMatchObject({ code: 0, stdout: expect.stringMatching(/^The change is better/) });
      expect(model.calls).toHaveLength(240);
      expect((await cli(["evaluator", "adopt", /tr_\w+/.exec(tried.stdout)[0]], { env })).stdout).toContain(
        "version 2",
      );
      expect((await api.request("POST", `/trials/${id}/adopt`)).body.error.message).toContain("has changed since");
      expect((await api.request("POST", `${path}/trials`, { rubric: "Errs on 0%." })).status).toBe(400);
    });

    test("each try on the same grades is stricter and says so, until they have doubled", async () => {
      const { api, path, run } = await gradedProject(server, 30, {
        draft: (call) => `Errs on 35%, draft ${call.index}.`,
      });
      await run({ kind: "improve" });
      const second = await run({ kind: "improve" });
      expect(second.result).toMatchObject({ tryNumber: 2, level: 0.05 / 6 });
      expect(second.conclusion).toContain("This is try 2");
      await api.post("/conversations", cases(60, 30));
      await api.post(`${path}/grades/import`, { grades: gradesFor(60, 30) });
      expect((await api.post(`${path}/trials/estimate`, { kind: "improve" })).tryNumber).toBe(1);
    });

    test("a draft that the judge fails with on the hard cases is not recommended", async () => {
      const { model, run } = await gradedProject(server, 60);
      const { script } = model;
      model.script = (call) =>
        call.system.includes("Errs on 0%") && caseIn(call) % 4 === 0 ? "No idea." : script(call);
      expect(await run({ rubric: "Errs on 0%." })).toMatchObject({
        recommended: false,
        result: { verdict: "incomplete" },
        progress: { failed: 15 },
      });
      model.script = () => ({ status: 404, error: "No such model." });
      expect(await run({ model: "gone" })).toMatchObject({
        status: "failed",
        error: expect.stringContaining("No such model"),
      });
    });

    test("a trial waits for the budget and says so, runs alone, and can be cancelled", async () => {
      const { api, model, path } = await gradedProject(server, 30);
      await api.patch("/settings", { dailyTokenBudget: 2000 });
      const { id } = await api.post(`${path}/trials`, { rubric: "Errs on 0%." });
      await api.settled();
      expect(await api.get(`/trials/${id}`)).toMatchObject({
        status: "running",
        fault: { cause: "budget" },
        result: null,
      });
      expect(model.calls.length).toBeLessThanOrEqual(17);
      expect((await api.request("POST", `${path}/trials`, { kind: "improve" })).status).toBe(409);
      await api.patch("/settings", { dailyTokenBudget: 0 });
      await api.settled();
      expect(await api.get(`/trials/${id}`)).toMatchObject({ status: "done", progress: { total: 60, judged: 60 } });

      await api.patch("/settings", { dailyTokenBudget: 2000 });
      const waiting = await api.post(`${path}/trials`, { kind: "improve" });
      expect(await api.post(`/trials/${waiting.id}/cancel`)).toMatchObject({ status: "cancelled", adoptable: false });
    });
  });
});

test("a trial goes on after a kill, and asks for nothing that it has", async () => {
  const killed = await startServer();
  onTestFinished(() => killed.stop("SIGKILL"));
  const { api, model, path } = await gradedProject(killed, 20);
  const { script } = model;
  model.script = (call) => (call.index < 25 ? script(call) : { hang: true });
  const { id } = await api.post(`${path}/trials`, { rubric: "Errs on 0%." });
  await untilCalls(model, 40);
  await expect.poll(async () => (await api.get(`/trials/${id}`)).progress.judged).toBe(25);
  await killed.stop("SIGKILL");
  model.script = script;
  const again = await startServer({ location: killed.location });
  onTestFinished(() => again.stop());
  const read = async () =>
    (await again.request("GET", `/trials/${id}`, undefined, { authorization: `Bearer ${api.key}` })).body;
  await expect.poll(read).toMatchObject({ status: "done", result: { after: { compared: 20 } } });
  expect(model.calls).toHaveLength(55);
});

test("an equal draft is recommended in at most 5% of seeded runs of three tries", {
  tags: "full",
  timeout: 600_000,
}, async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const runs = 40;
  let recommended = 0;
  for (let seed = 0; seed < runs; seed++) {
    let drafts = 0;
    const { run } = await gradedProject(server, 60, {
      rubric: `Errs on 35%, seed ${seed}.`,
      draft: () => `Errs on 35%, seed ${seed}, draft ${drafts++}.`,
    });
    const trials = [await run({ kind: "improve" }), await run({ kind: "improve" }), await run({ kind: "improve" })];
    expect(trials.map(({ result }) => result.tryNumber)).toEqual([1, 2, 3]);
    recommended += Number(trials.some((trial) => trial.recommended));
  }
  if (process.env.MARKSHEET_SHOW_FIGURES) console.log(`Recommended in ${recommended} of ${runs} runs.`);
  expect(recommended / runs).toBeLessThanOrEqual(0.05);
});
