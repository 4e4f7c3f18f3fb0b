import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { STORES, startServer } from "../support/server.ts";
import {
  addChats,
  addPrompt,
  finished,
  isJudging,
  makeRegressionCase,
  obedient,
  runCheck,
  withJudge,
} from "./support.ts";

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("the check", { timeout: 60_000 }, () => {
    let server;
    let model;
    let many;
    beforeAll(async () => {
      server = await startServer({ store });
      ({ model } = await withJudge(server));
      await addChats(server, "many", 1, 100);
      many = await addPrompt(server, "many", "Grade 4.");
    });
    afterAll(() => Promise.all([server.stop(), model.stop()]));
    beforeEach(async () => {
      model.script = obedient;
      await server.settled();
      model.calls.length = 0;
    });
    const edit = (text) => server.post(`${many}/versions`, { text });
    const pairsOf = async ({ id }) => (await server.get(`/checks/${id}/pairs?limit=200`)).items;
    /** Lets `count` calls through, and holds the rest until the function that it gives is called. */
    const holdAfter = (count) => {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      model.script = (call) => (call.index < count ? obedient(call) : released.then(() => obedient(call)));
      return release;
    };
    const scoredSome = (check) =>
      expect.poll(async () => (await server.get(`/checks/${check.id}`)).pairs).toBeGreaterThan(0);

    test("replays without tools, judges blind, and erases its copies with the conversation", {
      tags: "full",
    }, async () => {
      const variables = { name: "$& {{shop}}", shop: "Peak" };
      await addChats(server, "few", 1, 10, { prompt: { key: "few", version: 1, variables } });
      await makeRegressionCase(server, "few-1:1", "Name the city.");
      const prompt = await addPrompt(server, "few", "Grade 2. Old.", "Grade 5. Greet {{name}} of {{town}}.");
      model.calls.length = 0;
      const estimate = await server.post(`${prompt}/checks/estimate`);
      expect(estimate).toMatchObject({
        method: "quick",
        pairs: 8,
        calls: 32,
        regressionCases: 1,
        missingVariables: ["town"],
      });
      expect(estimate.tokens).toBeGreaterThan(32 * 100);
      expect(estimate).toMatchObject({ dollars: null, unpricedModel: expect.any(String) });
      await server.patch("/settings", { prices: [{ model: "*", input: 2, output: 2 }] });
      expect((await server.post(`${prompt}/checks/estimate`)).dollars).toBeCloseTo(estimate.tokens * 2e-6, 5);
      expect(model.calls).toEqual([]);

      const check = await runCheck(server, prompt);
      expect(check).toMatchObject({ verdict: "better", pairs: 8, difference: 75, regression: { cases: 1, fixed: 1 } });
      expect(check.tokens).toEqual({ default: 120, new: 120, spent: 32 * 120 });
      expect(model.calls).toHaveLength(32);
      const first = model.calls.filter((call) => call.text.includes("Question 1 of"));
      const [answering, judging] = [first.filter((call) => !isJudging(call)), first.filter(isJudging)];
      expect(answering.map(({ system }) => system).sort()).toEqual([
        "Grade 2. Old.",
        "Grade 5. Greet $& {{shop}} of {{town}}.",
      ]);
      for (const { text, body } of answering) {
        expect(text).toContain("Parcel 1 is in Lyon.");
        expect(text).not.toMatch(/recorded answer|Name the city/);
        expect(body.tools).toBeUndefined();
      }
      const [one, other] = judging.map(({ body }) => JSON.stringify(body).replace(/Worth \d/, ""));
      expect(one).toBe(other);
      expect(one).toContain("Name the city.");

      expect((await pairsOf(check))[0]).toMatchObject({
        question: "Question 1 of few?",
        regression: { note: "Name the city.", outcome: "fixed" },
        default: { answer: "Worth 2.", score: 25, reason: "A private reason." },
        new: { answer: "Worth 5.", score: 100 },
      });
      const viewer = await signedInUser(server, "viewer");
      const seen = [await viewer.get(`/checks/${check.id}`), await viewer.get(`${prompt}/versions`)];
      expect(JSON.stringify(seen)).not.toMatch(/Worth|Question|private/);

      await server.post("/conversations/few-1/messages", { source: "personal_chat", messages: [] });
      const [erased] = await pairsOf(check);
      expect(erased).toMatchObject({ answerId: null, difference: 75 });
      expect(JSON.stringify(erased)).not.toMatch(/Worth|Question|private|city/);
    });

    test("an RCA prompt is checked on the agent's RCAs alone, with their facts", async () => {
      const messages = [{ role: "assistant", content: "The disk was full." }];
      const rca = (number) => ({
        id: `rca-${number}`,
        agent: "many",
        source: "incident_rca",
        facts: { host: "db-7" },
        messages,
      });
      await server.post("/conversations", [1, 2, 3].map(rca));
      const { id } = await server.post("/prompts", { agent: "many", purpose: "rca", name: "rca", text: "Grade 4." });
      await server.post(`/prompts/${id}/default`);
      await server.post(`/prompts/${id}/versions`, { text: "Grade 1." });
      await server.settled();
      expect(await runCheck(server, `/prompts/${id}`)).toMatchObject({ verdict: "worse", pairs: 3 });
      expect(model.calls.filter((call) => !isJudging(call) && call.prompt.includes("db-7"))).toHaveLength(6);
    });

    test("thorough stops early and wastes little, yet runs every regression case", async () => {
      for (const number of [1, 2, 3, 4]) await makeRegressionCase(server, `many-${number}:1`);
      await edit("Grade 2.");
      model.calls.length = 0;
      const check = await runCheck(server, many);
      // 1.45 · 1.45 · 1.4 · 1.35 · 1.32 · 1.3 · 1.286 · 1.275 · 1.267 · 1.26 · 1.255 is the first product past 20.
      expect(check).toMatchObject({
        method: "thorough",
        verdict: "worse",
        pairs: 11,
        regression: { cases: 4, worse: 4 },
      });
      await server.settled();
      expect(model.calls.length).toBeLessThanOrEqual(4 * (11 + 4 + 3));
      expect((await pairsOf(check)).filter(({ counted }) => counted)).toHaveLength(11);
    });

    test("goes on to see whether it is better", async () => {
      await edit("Grade 5.");
      const check = await runCheck(server, many);
      expect(check.verdict).toBe("no_worse");
      expect((await server.request("POST", `/checks/${check.id}/continue`)).status).toBe(409);
      const release = holdAfter(0);
      expect(await server.post(`/checks/${check.id}/better`)).toMatchObject({ status: "running", verdict: "no_worse" });
      expect(await server.post(`/checks/${check.id}/cancel`)).toMatchObject({
        status: "done",
        verdict: "no_worse",
        pairs: check.pairs,
      });
      release();
      expect(await finished(server, server.post(`/checks/${check.id}/better`))).toMatchObject({
        verdict: "better",
        pairs: 15,
      });
    });

    test("an inconclusive check continues on new conversations, with a model that the user picks", async () => {
      await addChats(server, "grows", 1, 6);
      const prompt = await addPrompt(server, "grows", "Grade 4.", "Grade 5.");
      const check = await runCheck(server, prompt, { method: "thorough" });
      const path = `/checks/${check.id}/continue`;
      expect(check).toMatchObject({ verdict: "inconclusive", pairs: 6 });
      expect((await server.request("POST", path)).status).toBe(422);
      await addChats(server, "grows", 7, 20, { model: "retired" });
      const { status, body } = await server.request("POST", path);
      expect([status, body.error.message]).toEqual([422, expect.stringMatching(/^model: .*retired.*scripted/)]);
      const more = await finished(server, server.post(path, { model: "picked" }));
      expect(more).toMatchObject({ id: check.id, verdict: "no_worse" });
      const pairs = (await pairsOf(more)).slice(0, more.pairs);
      expect(new Set(pairs.map(({ answerId }) => answerId)).size).toBe(more.pairs);
      expect(pairs.slice(5, 7).map((pair) => pair.model)).toEqual(["scripted", "picked"]);
    });

    test("fails past a fifth lost, counts as none, and is taken up where it stopped", async () => {
      await edit("Grade 5. Lossy.");
      const losing = (count) => {
        let left = count;
        model.script = (call) => (call.system.includes("Lossy") && left-- > 0 ? { status: 400 } : obedient(call));
      };
      losing(2);
      const failed = await runCheck(server, many, { method: "quick" });
      expect(failed).toMatchObject({ status: "failed", verdict: null, lost: 2 });
      expect((await server.request("POST", `${many}/default`)).body.error.reason).toBe("no_check");
      losing(1);
      expect(await runCheck(server, many, { method: "quick" })).toMatchObject({ verdict: "better", pairs: 7, lost: 1 });

      await edit("Grade 5. Costly.");
      await server.patch("/settings", { dailyTokenBudget: 1000 });
      expect(await runCheck(server, many)).toMatchObject({
        status: "failed",
        error: expect.stringContaining("budget"),
      });
      await server.patch("/settings", { dailyTokenBudget: 0 });
    });

    test("cancelling one that goes badly gains nothing", async () => {
      await edit("Grade 3. Bad.");
      const release = holdAfter(70);
      const check = await server.post(`${many}/checks`);
      await scoredSome(check);
      expect((await server.post(`/checks/${check.id}/cancel`)).status).toBe("cancelled");
      release();
      await server.settled();
      const before = await pairsOf(check);
      expect((await server.request("POST", `${many}/checks`, { method: "quick" })).status).toBe(409);
      model.script = (call) => (call.system.includes("Bad.") ? "Worth 4." : obedient(call));
      const after = await pairsOf(await runCheck(server, many));
      for (const { number, answerId } of before) {
        expect(after.find((pair) => pair.number === number)).toMatchObject({ answerId, difference: -25 });
      }
    });

    test("a paused provider loses nothing", async () => {
      await edit("Grade 5. Paused.");
      model.script = () => ({ status: 401 });
      const check = await server.post(`${many}/checks`, { method: "quick" });
      await expect.poll(async () => JSON.stringify(await server.get("/providers"))).toMatch(/"paused"/);
      model.script = obedient;
      const [provider] = (await server.get("/providers")).items;
      await server.patch(`/providers/${provider.id}`, { apiKey: "sk-another-0123456789" });
      expect(await finished(server, check)).toMatchObject({ verdict: "better", pairs: 8, lost: 0 });
    });

    // On PostgreSQL a dead worker's jobs come free only after half a minute.
    test.skipIf(store === "postgres")("kill -9 neither loses nor doubles a pair", async () => {
      await edit("Grade 5. Killed.");
      const release = holdAfter(26);
      const check = await server.post(`${many}/checks`, { method: "quick" });
      await expect.poll(() => model.calls.length).toBe(32);
      await server.stop("SIGKILL");
      release();
      server = await startServer({ location: server.location });
      expect(await finished(server, check)).toMatchObject({ pairs: 8, lost: 0, tokens: { spent: 32 * 120 } });
      expect(model.calls.filter((call) => !isJudging(call))).toHaveLength(16);
    });
  });
});
