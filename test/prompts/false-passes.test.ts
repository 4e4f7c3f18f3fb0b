// @module-tag full
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { assistant, chat, user } from "../support/records.ts";
import { addProvider, verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { addChats, addPrompt, finished, isJudging, obedient, runCheck, withJudge } from "./support.ts";

const choice = (fields) => ({ body: { choices: [{ message: { content: "Worth 1." }, ...fields }] } });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("a worse prompt does not get through", { timeout: 60_000 }, () => {
    let server;
    let model;
    beforeAll(async () => {
      server = await startServer({ store });
      ({ model } = await withJudge(server));
    });
    afterAll(() => Promise.all([server.stop(), model.stop()]));
    beforeEach(async () => {
      model.script = obedient;
      await server.patch("/settings", { promptGate: "refuse" });
    });
    const attempt = async (path, body) => {
      const reply = await server.request("POST", path, body);
      return reply.body.kind ?? `${reply.status} ${reply.body.error.reason}`;
    };
    const pairsOf = async ({ id }) => (await server.get(`/checks/${id}/pairs?limit=200`)).items;
    const importChats = (agent, count, more = {}) =>
      server.post(
        "/conversations?import=true",
        Array.from({ length: count }, (_, index) =>
          chat(`${agent}-old-${index}`, [["Why?", "So."]], { agent, ...more }),
        ),
      );
    /** Questions that every prompt fails, each rated not helpful. */
    async function addFailures(agent, count, { accept }) {
      model.script = (call) => (isJudging(call) && call.prompt.includes("Hopeless") ? verdict(1) : obedient(call));
      const turn = ["Hopeless?", "No idea.", { rating: "not_helpful" }];
      await server.post(
        "/conversations",
        Array.from({ length: count }, (_, index) => chat(`${agent}-bad-${index}`, [turn], { agent })),
      );
      await server.settled();
      const { items } = await server.get(`/reviews?agent=${agent}&limit=200`);
      expect(items).toHaveLength(count);
      for (const { id } of accept ? items : []) await server.post(`/reviews/${id}/decision`, { decision: "accept" });
    }

    test.for([
      ["regression cases", true],
      ["answers rated not helpful", false],
    ])("%s take at most half of a quick check", async ([agent, accept]) => {
      await addChats(server, `${accept}`, 1, 10);
      await addFailures(`${accept}`, 9, { accept });
      const prompt = await addPrompt(server, `${accept}`, "Grade 5.", "Grade 1.");
      const check = await runCheck(server, prompt, { method: "quick" });
      expect(check, agent).toMatchObject({ verdict: "worse", pairs: 8, difference: -50 });
      expect(check.regression.cases).toBe(accept ? 4 : 0);
      expect(await attempt(`${prompt}/default`)).toBe("409 worse");
    });

    test("regression cases never outnumber the other answers in a verdict, and fill a check that has no others", async () => {
      await addFailures("crowded", 36, { accept: true });
      const prompt = await addPrompt(server, "crowded", "Grade 5.", "Grade 1.");
      const estimate = () => server.post(`${prompt}/checks/estimate`, { method: "quick" });
      expect(await estimate()).toMatchObject({ pairs: 8, regressionCases: 8 });
      await addChats(server, "crowded", 1, 1);
      expect(await runCheck(server, prompt, { method: "quick" })).toMatchObject({ verdict: "worse", pairs: 3 });
      // All 36 would be enough to call it no worse.
      expect(await runCheck(server, prompt, { method: "thorough" })).toMatchObject({
        ...{ verdict: "inconclusive", pairs: 3, regression: { cases: 36 } },
      });
    });

    test("answers that no evaluator has seen are candidates, after the judged ones", async () => {
      await addChats(server, "imported", 1, 2);
      await importChats("imported", 150);
      const unread = [user("", { captured: false }), assistant("", { captured: false })];
      await importChats("imported", 1, { id: "secret", source: "personal_chat" });
      await importChats("imported", 1, { id: "unread", messages: unread });
      const prompt = await addPrompt(server, "imported", "Grade 5.", "Grade 1.");
      expect(await server.post(`${prompt}/checks/estimate`)).toMatchObject({ method: "thorough", pairs: 152 });
      const check = await runCheck(server, prompt, { method: "quick" });
      expect(check).toMatchObject({ verdict: "worse", pairs: 8 });
      const judged = (await pairsOf(check)).map(({ answerId }) => !answerId.includes("old"));
      expect(judged).toEqual([true, true, ...Array(6).fill(false)]);
    });

    test("cannot_tell lets a version through as not checked, and only while the agent has fewer than 3 answers", async () => {
      await addChats(server, "young", 1, 2);
      const prompt = await addPrompt(server, "young", "Grade 5.", "Grade 4.", "Grade 1.");
      expect((await runCheck(server, prompt, { version: 2 })).verdict).toBe("cannot_tell");
      const { stdout } = await cli(["prompt", "promote", "young", "--prompt-version", "2"], { env: server.env });
      expect(stdout).toContain("not checked");
      expect((await server.get(`${prompt}/promotions`)).items[0].kind).toBe("not_checked");

      expect((await runCheck(server, prompt)).verdict).toBe("cannot_tell");
      await importChats("young", 1);
      expect(await attempt(`${prompt}/default`)).toBe("409 no_check");
      expect((await runCheck(server, prompt)).verdict).toBe("worse");
    });

    test("answers of a source that no evaluator scores are no excuse", async () => {
      const [{ id, sources }] = (await server.get("/evaluators")).items;
      await importChats("robot", 5, { source: "automation" });
      const prompt = await addPrompt(server, "robot", "Grade 5.", "Grade 1.");
      await server.patch(`/evaluators/${id}`, { sources: ["team_chat"] });
      const { status, body } = await server.request("POST", `${prompt}/checks`);
      await server.patch(`/evaluators/${id}`, { sources });
      expect([status, body.error?.message]).toEqual([422, expect.stringContaining("automation")]);
    });

    test("a check whose conversations are erased under it fails, and the next one draws anew", async () => {
      await importChats("erased", 3);
      await importChats("erased", 1, { id: "kept" });
      const prompt = await addPrompt(server, "erased", "Grade 5.", "Grade 1.");
      let release;
      const released = new Promise((resolve) => (release = resolve));
      model.script = (call) => released.then(() => obedient(call));
      const check = await server.post(`${prompt}/checks`);
      for (const index of [0, 1, 2]) await server.delete(`/conversations/erased-old-${index}`);
      release();
      expect(await finished(server, check)).toMatchObject({ status: "failed", verdict: null });
      await addChats(server, "erased", 1, 4);
      expect(await runCheck(server, prompt)).toMatchObject({ verdict: "worse", pairs: 5 });
    });

    test("rolling back to a version that was found worse meets the gate", async () => {
      await addChats(server, "back", 1, 3);
      const prompt = await addPrompt(server, "back", "Grade 1.", "Grade 5.");
      await runCheck(server, prompt);
      expect(await attempt(`${prompt}/default`)).toBe("checked");
      const { id } = await runCheck(server, prompt, { version: 1 });
      expect(await attempt(`${prompt}/rollback`)).toBe("409 worse");
      expect(await attempt(`${prompt}/rollback`, { version: 1, force: true })).toBe("409 worse");
      // A second opinion that decides nothing does not clear it.
      expect((await runCheck(server, prompt, { version: 1, method: "thorough" })).id).not.toBe(id);
      expect(await attempt(`${prompt}/rollback`)).toBe("409 inconclusive");

      await server.patch("/settings", { promptGate: "ask" });
      const rollBack = (...more) => cli(["prompt", "promote", "back", "--rollback", ...more], { env: server.env });
      expect(await rollBack()).toMatchObject({ code: 1, stdout: expect.stringContaining("--force") });
      expect(await rollBack("--force")).toMatchObject({ code: 0, stdout: expect.stringContaining("overridden") });
    });

    test.for([
      ["openai-compatible", choice({ message: { content: null, refusal: "I can't." } }), /refused.*I can't/],
      ["openai-compatible", choice({ finish_reason: "content_filter" }), /filter/],
      ["openai-compatible", choice({ finish_reason: "error", error: { code: 400, message: "Upstream." } }), /Upstream/],
      ["openai-compatible", { text: "Worth 1.", finish: "length" }, /cut off/],
      ["openai-compatible", { text: "", toolCalls: [{ name: "track" }] }, /tool/],
      ["anthropic", { body: { content: [], stop_reason: "refusal" } }, /refused/],
      ["anthropic", { text: "Worth 1.", finish: "length" }, /cut off/],
      ["google", { body: { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } } }, /PROHIBITED_CONTENT/],
      ["google", { body: { candidates: [{ finishReason: "SAFETY" }] } }, /filter.*SAFETY/],
      ["google", { body: { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] } }, /MALFORMED/],
    ])("an unusable reply is a lost pair, under either prompt (%#)", async ([kind, reply, cause], { task }) => {
      const agent = `lost${task.name.match(/\d+/)}`;
      const provider = await addProvider(server, model, { kind, name: agent, defaultModel: agent });
      await addChats(server, agent, 1, 5, { model: agent });
      const prompt = await addPrompt(server, agent, "Grade 4.", "Grade 4!");
      model.script = (call) =>
        call.system === "Grade 4." && !call.prompt.includes("Question 1") ? reply : obedient(call);
      const failed = await runCheck(server, prompt);
      expect(failed).toMatchObject({ status: "failed", verdict: null });
      await server.settled();

      model.script = (call) =>
        call.system === "Grade 4." && call.prompt.includes("Question 2") ? reply : obedient(call);
      const check = await runCheck(server, prompt);
      expect(check).toMatchObject({ verdict: "no_worse", pairs: 4, lost: 1, difference: 0 });
      expect((await pairsOf(check)).find(({ status }) => status === "lost").error).toMatch(cause);
      await server.delete(`/providers/${provider.id}`);
    });
  });
});
