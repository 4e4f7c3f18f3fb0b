import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { chat } from "../support/records.ts";
import { addProvider, verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { gate, judgedProject, untilCalls } from "./support.ts";

const one = (id) => chat(id, [["A question?", "Worth 5."]]);
const statusOf = async (api) => (await api.get("/judging")).judges[0];

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("an evaluator", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("gets a new version when its provider would send another request, and says when it has none", async () => {
      const { api, model } = await judgedProject(server);
      const [first] = (await api.get("/providers")).items;
      const second = await addProvider(api, model, { name: "Second", defaultModel: "second" });
      await api.post("/evaluators", { name: "Own model", providerId: first.id, model: "fixed" });
      await api.post("/evaluators", { name: "Elsewhere", providerId: second.id });
      const listed = async (field) => (await api.get("/evaluators")).items.map((each) => each[field]);
      const after = async (changes) => (await api.patch(`/providers/${first.id}`, changes)) && listed("version");
      expect(await after({ name: "Renamed", apiKey: "sk-another-0123456789", concurrency: 3 })).toEqual([1, 1, 1]);
      expect(await after({ defaultModel: "newer" })).toEqual([2, 1, 1]);
      expect(await after({ reasoningEffort: "high" })).toEqual([3, 2, 1]);
      expect(await after({ contextTokens: 8000 })).toEqual([4, 3, 1]);

      await api.delete(`/providers/${first.id}`);
      expect(await listed("version")).toEqual([5, 3, 1]);
      expect(await listed("fault")).toEqual([null, expect.objectContaining({ cause: "provider_deleted" }), null]);
      await api.post("/conversations", one("a"));
      await api.settled();
      await api.delete(`/providers/${second.id}`);
      expect((await statusOf(api)).fault.cause).toBe("no_provider");
      await addProvider(api, model);
      expect((await listed("version"))[0]).toBe(6);
    });

    test("shows its progress, or its fault with a remedy, and a failed job names its conversation", async () => {
      const held = gate(verdict(5));
      const { api, model } = await judgedProject(server, {}, held.reply);
      await api.post("/conversations", [one("a"), one("b")]);
      await untilCalls(model, 2);
      expect(await statusOf(api)).toMatchObject({ name: "Quality", pending: 2, failed: 0, fault: null });
      held.open();
      await api.settled();

      model.script = () => "No verdict.";
      await api.post("/conversations", one("c"));
      await api.settled();
      expect((await statusOf(api)).fault).toMatchObject({
        cause: "failed",
        message: expect.stringContaining("could not be read"),
      });
      const viewer = await signedInUser(api, "viewer");
      expect((await statusOf(viewer)).fault.message).toBe("The judge failed on 1 answer.");
      expect((await api.get("/work/failed")).items).toMatchObject([
        { judge: "Quality", conversationId: "c", answerId: "c:1" },
      ]);
      await api.delete("/conversations/c");
      expect(JSON.stringify(await api.get("/work/failed"))).not.toContain("c:1");
      expect((await statusOf(api)).fault).toBeNull();

      model.script = () => ({ status: 401, error: "A wrong key." });
      await api.post("/conversations", one("d"));
      await expect.poll(async () => (await statusOf(api)).fault?.cause).toBe("paused");
      expect((await api.get("/judging")).faults[0].message).toContain("A wrong key");
      expect(JSON.stringify(await viewer.get("/judging"))).not.toContain("A wrong key");
    });
  });
});
