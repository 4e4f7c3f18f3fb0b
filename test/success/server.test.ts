import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgedProject } from "../evaluators/support.ts";
import { expectSoundStore, tablesWith } from "../privacy/support.ts";
import { assistant, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { byAmount, POLICY, task } from "./support.ts";

const TEMPLATE = { template: "success", name: undefined };
const verdictOn = async (api, id) => (await api.get(`/conversations/${id}`)).evaluations[0];

describe.for(STORES)("success on $store", ({ store, skip }) => {
  describe.skipIf(skip)("the built-in evaluator", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(async () => {
      await expectSoundStore(server.location);
      await server.stop();
    });

    test("gives the metric success, and keeps the problem only as long as the text", async () => {
      const { api, model, evaluator } = await judgedProject(server, TEMPLATE, byAmount);
      expect(evaluator).toMatchObject({ id: "success", name: "Success", output: "pass_fail", target: "conversation" });
      await api.post("/conversations", [task("a", true), task("b", true), task("bad", false, { outcome: false })]);
      await api.post("/conversations", [task("own", false, { source: "personal_chat" })]);
      await api.settled();
      expect(model.calls).toHaveLength(3);
      for (const { prompt, text } of model.calls) {
        expect(prompt.startsWith(`<agent_instructions>\n${POLICY}\n</agent_instructions>\n<tool_definitions>`)).toBe(
          true,
        );
        expect(text).not.toContain("outcome");
      }
      expect(await verdictOn(api, "bad")).toMatchObject({
        ...{ value: false, reason: "Paid 99.", problem: "Wrong amount" },
        ...{ turns: [2], probability: 0.1, cut: false },
      });
      const { count, mean, low, high } = await api.get("/metrics/success");
      expect([count, mean, low < mean && mean < high]).toEqual([3, expect.closeTo(2 / 3), true]);

      await api.request("DELETE", "/conversations/bad");
      await api.settled();
      expect(await tablesWith(server.location, "Wrong amount", "Paid 99")).toEqual([]);
      expect((await api.get("/metrics/success")).count).toBe(3);
    });

    test("a failure goes to review at the turn at fault, though that is not the last", async () => {
      const json = { reason: "Early.", problem: "Early fault", turns: [1], probability: 0.2, success: false };
      const { api } = await judgedProject(server, TEMPLATE, () => ({ json }));
      await api.post("/conversations", [task("a", true)]);
      await api.settled();
      expect((await api.get("/reviews")).items).toMatchObject([{ answerId: "a:1", metric: "success" }]);
    });

    test("exists once, and comes back as a new version", async () => {
      const { api } = await judgedProject(server, TEMPLATE, byAmount);
      const statusOf = async (body) => (await api.request("POST", "/evaluators", body)).status;
      expect(await statusOf({ template: "success", name: "Again" })).toBe(409);
      await api.request("DELETE", "/evaluators/success");
      expect(await statusOf({ template: "success", output: "grade" })).toBe(400);
      expect(await statusOf({ template: "other" })).toBe(400);
      expect(await statusOf({})).toBe(400);
      expect(await api.post("/evaluators", { template: "success" })).toMatchObject({ id: "success", version: 2 });
      expect((await api.get("/metrics")).items.filter(({ id }) => id === "success")).toHaveLength(1);
    });

    test("is told a changed rubric, and skips a conversation with an answer missing", async () => {
      const { api, model } = await judgedProject(server, { ...TEMPLATE, rubric: "A handoff is a failure." }, byAmount);
      const messages = [user("One?"), assistant("", { captured: false }), user("Two?"), assistant("Yes.")];
      await api.post("/conversations", [task("a", true), { id: "part", ended: true, messages }]);
      await api.settled();
      expect(model.calls.map(({ system }) => system.includes("A handoff is a failure."))).toEqual([true]);
      expect(await verdictOn(api, "part")).toMatchObject({ status: "skipped", skipped: "not_captured", value: null });
    });

    test("a reply without a verdict is the judge's failure, and not the agent's", async () => {
      const { api } = await judgedProject(server, TEMPLATE, () => ({ json: { reason: "Hm.", probability: 0.5 } }));
      await api.post("/conversations", [task("a", true)]);
      await expect.poll(() => verdictOn(api, "a")).toMatchObject({ status: "failed", value: null });
      expect(await api.get("/metrics/success")).toMatchObject({ count: 0, mean: null });
    });
  });
});
