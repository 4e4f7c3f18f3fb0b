import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgedProject } from "../evaluators/support.ts";
import { select, tablesWith } from "../privacy/support.ts";
import { POLICY, TOOLS, task } from "../success/support.ts";
import { otherProject } from "../support/access.ts";
import { user as asks, chat, exportOf, post, says, span } from "../support/otlp.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";

const REFUND = TOOLS[0].function;
const offering = (id, description, more) => task(id, true, { tools: [{ name: "find", description }], ...more });
const longRun = (id) => ({
  id,
  ended: true,
  messages: [
    { role: "system", content: POLICY },
    ...[user("Read it"), ...toolUse("read", "A line of the log. ".repeat(3000)), assistant("Worth 5.")],
  ],
});

describe.for(STORES)("what judges read on $store", ({ store, skip }) => {
  describe.skipIf(skip)("instructions and tools", () => {
    let server;
    const setsWith = async (text) =>
      (await select(server.location, `select 1 from tool_sets where definitions like '%${text}%'`)).length;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("a set of tools is kept once, and goes with the last conversation that has it", async () => {
      const [api, other] = [await otherProject(server), await otherProject(server)];
      const old = { startedAt: Date.now() - 100 * 86_400_000 };
      await api.post("/conversations", [offering("a", "Kiwi"), offering("b", "Kiwi"), offering("c", "Kiwi", old)]);
      await other.post("/conversations", [offering("a", "Kiwi")]);
      expect(await setsWith("Kiwi")).toBe(2);
      await other.request("DELETE", "/conversations/a");
      await api.request("DELETE", "/conversations/a");
      await api.post("/conversations", [offering("b", "Kiwi", { source: "personal_chat" })]);
      expect((await api.get("/conversations/c")).tools).toEqual([{ name: "find", description: "Kiwi" }]);
      await api.patch("/settings", { textRetentionDays: 30 });
      await api.settled();
      expect(await tablesWith(server.location, "Kiwi")).toEqual([]);
    });

    test("later tools join the earlier, are masked, and come back in an export", async () => {
      const api = await otherProject(server);
      await api.patch("/settings", { masking: { emails: true } });
      await api.post("/conversations", [offering("a", "Plum, from ann@example.com")]);
      await api.post("/conversations/a/messages", { tools: TOOLS, messages: [user("More?"), assistant("Yes.")] });
      await api.post("/conversations/a/messages", { messages: [user("More?"), assistant("No.")] });
      const { tools } = await api.get("/conversations/a");
      expect(tools).toEqual([{ name: "find", description: expect.stringMatching(/^Plum, from [^@]+$/) }, REFUND]);
      expect(await setsWith("Plum")).toBe(1);

      const copy = await otherProject(server);
      await copy.post("/conversations", (await api.request("GET", "/exports/conversations")).body);
      expect((await copy.get("/conversations/a")).tools).toEqual(tools);
    });

    test.for([10, 1_200_000])("spans bring their tools, with a history of %i characters", async (length) => {
      const session = { "session.id": `traced-${length}`, "gen_ai.tool.definitions": JSON.stringify(TOOLS) };
      const call = span(length, 1, undefined, chat([asks("x".repeat(length))], [says("Done.")], session));
      await post(server.url, { body: JSON.stringify(exportOf([call])) });
      await expect
        .poll(async () => (await server.request("GET", `/conversations/traced-${length}`)).body.tools)
        .toEqual([REFUND]);
    });

    test("an evaluator reads both whole, and a regression entry keeps them", async () => {
      const { api, model } = await judgedProject(server, {}, () => ({ json: { reason: "No.", score: 1 } }));
      await api.post("/conversations", [task("a", true)]);
      await api.settled();
      const head = `<agent_instructions>\n${POLICY}\n</agent_instructions>\n<tool_definitions>\n${JSON.stringify(REFUND)}`;
      expect(new Set(model.calls.map(({ prompt }) => prompt.slice(0, head.length)))).toEqual(new Set([head]));
      const [review] = (await api.get("/reviews")).items;
      await api.post(`/reviews/${review.id}/decision`, { decision: "accept" });
      const [{ id }] = (await api.get("/regression-set")).items;
      expect(await api.get(`/regression-set/${id}`)).toMatchObject({ instructions: POLICY, tools: [REFUND] });
    });

    test("past the provider's context a score says that its text was cut, and the estimate follows", async () => {
      const api = await otherProject(server);
      const gap = { reason: "Fine.", turns: [], gap: false };
      const model = await startModel(() => ({ json: { reason: "Fine.", score: 5, knowledge: gap }, usage: null }));
      const provider = await addProvider(api, model);
      expect(provider.contextTokens).toBe(64_000);
      await api.post("/conversations", [longRun("before")]);
      const { id } = await api.post("/evaluators", { name: "Quality", samplePercent: 100 });
      const estimate = async () => (await api.post(`/evaluators/${id}/score-past/estimate`, {})).tokens;
      expect(await estimate()).toBeGreaterThan(16_000);
      await api.patch(`/providers/${provider.id}`, { contextTokens: 8000 });
      expect(await estimate()).toBeLessThan(8000);

      const enabled = { quality: false, hallucination: false, guardrails: false, knowledge: true, context: false };
      await api.patch("/settings", { pipelines: { enabled, samplePercent: 100 } });
      await api.post("/conversations", [
        longRun("long"),
        { ...task("short", true), messages: [user("Q"), assistant("A")] },
      ]);
      await api.settled();
      for (const [name, cut] of [
        ["long", true],
        ["short", false],
      ]) {
        expect((await api.get(`/answers/${name}:1`)).evaluations).toMatchObject([{ score: 100, cut }]);
        expect((await api.get(`/conversations/${name}/pipeline-results`)).results).toMatchObject([{ cut }]);
      }
      const cutCalls = model.calls.filter(({ prompt }) => prompt.includes("left out"));
      expect(cutCalls.map(({ prompt }) => prompt.includes(POLICY))).toEqual([true, true]);
    });
  });
});
