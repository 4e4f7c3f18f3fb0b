import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { keyWith } from "../support/access.ts";
import { STORES, startServer } from "../support/server.ts";
import { addChats, addPrompt, isJudging, runCheck, withJudge } from "./support.ts";

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("prompts and the gate", () => {
    let server;
    let model;
    let evaluator;
    beforeAll(async () => {
      server = await startServer({ store });
      const prompt = await addPrompt(server, "early", "One.", "Two.");
      const { status, body } = await server.request("POST", `${prompt}/checks`);
      expect([status, body.error.message]).toEqual([422, expect.stringContaining("evaluator")]);
      ({ model, evaluator } = await withJudge(server));
    });
    afterAll(() => Promise.all([server.stop(), model.stop()]));
    beforeEach(() => server.patch("/settings", { promptGate: "ask" }));
    const promote = async (prompt, body) => {
      const reply = await server.request("POST", `${prompt}/default`, body);
      return reply.body.kind ?? `${reply.status} ${reply.body.error.reason}`;
    };
    const served = async (agent) => (await server.get(`/prompts/default?agent=${agent}`)).version;

    test("a prompt is served only once it is the default, and an edit only through the gate", async () => {
      const agent = await keyWith(server, ["ingest"]);
      const fields = { agent: "shop", purpose: "System", name: "shop", text: "Help {{name}}." };
      const created = await server.post("/prompts", fields);
      const prompt = `/prompts/${created.id}`;
      expect(created).toMatchObject({ purpose: "system", version: 1, defaultVersion: null, variables: ["name"] });
      expect((await server.request("POST", "/prompts", fields)).status).toBe(409);
      expect((await agent.request("GET", "/prompts/default?agent=shop")).status).toBe(404);
      expect(await promote(prompt)).toBe("first");
      await server.post(`${prompt}/versions`, { text: "Two." });
      expect(await promote(prompt)).toBe("409 no_check");
      expect(await agent.get("/prompts/default?agent=shop&purpose=system")).toMatchObject({
        ...{ key: "shop", version: 1, text: "Help {{name}}." },
      });

      await server.patch("/settings", { promptGate: "refuse" });
      expect(await promote(prompt, { force: true })).toBe("409 no_check");
      expect((await server.request("POST", `${prompt}/rollback`, { version: 2 })).status).toBe(409);
      expect((await server.request("DELETE", `${prompt}/default`)).status).toBe(409);
      expect((await server.request("DELETE", prompt)).status).toBe(409);
      await server.patch("/settings", { promptGate: "ask" });
      expect(await promote(prompt, { force: true })).toBe("overridden");
      await server.patch("/settings", { promptGate: "refuse" });
      expect(await server.post(`${prompt}/rollback`)).toMatchObject({ kind: "rollback", version: 1 });
      await server.patch("/settings", { promptGate: "off" });
      await server.post(`${prompt}/versions`, { text: "Three." });
      expect(await promote(prompt)).toBe("ungated");

      const { items } = await server.get(`${prompt}/promotions`);
      expect(items.map(({ version, kind }) => `${version} ${kind}`).join()).toBe(
        "3 ungated,1 rollback,2 overridden,1 first",
      );
      expect((await server.get("/audit-log?limit=200")).items.map(({ action }) => action)).toContain(
        "prompt.overridden",
      );
      await addChats(server, "shop", 1, 2, { prompt: { key: "shop", version: 2 } });
      const versions = (await server.get(`${prompt}/versions`)).items;
      expect(versions.map(({ scores }) => scores.evaluatorMean)).toEqual([null, 75, null]);
      for (const odd of ["x", "1.5", "99999999999"]) {
        expect((await server.request("GET", `${prompt}/versions/${odd}`)).status).toBe(404);
      }
    });

    test("a verdict binds to the two texts", async () => {
      await addChats(server, "bound", 1, 4);
      const prompt = await addPrompt(server, "bound", "Grade 4.", "Grade 2.", "Grade 2.\r\n", "Grade 5.", "Grade 5!");
      const worse = await runCheck(server, prompt, { version: 2 });
      expect(worse).toMatchObject({ method: "quick", status: "done", verdict: "worse", pairs: 4, difference: -50 });
      const copy = await server.post("/prompts", { agent: "bound", name: "copy", text: "Grade 2." });
      const calls = model.calls.length;
      for (const [path, version] of [
        [prompt, 2],
        [prompt, 3],
        [`/prompts/${copy.id}`, 1],
      ]) {
        expect((await server.post(`${path}/checks`, { version })).id).toBe(worse.id);
        expect(await promote(path, { version })).toBe("409 worse");
      }
      expect(model.calls).toHaveLength(calls);
      await server.delete(`/prompts/${copy.id}`);

      expect(await server.post(`${prompt}/default`, { version: 2, force: true })).toMatchObject({
        ...{ kind: "overridden", checkId: worse.id, verdict: "worse" },
      });
      expect(await promote(prompt, { version: 1 })).toBe("rollback");
      expect(await promote(prompt, { version: 2 })).toBe("409 worse");

      expect((await runCheck(server, prompt, { version: 4 })).verdict).toBe("better");
      expect(await promote(prompt, { version: 5 })).toBe("409 no_check");
      const thorough = await runCheck(server, prompt, { version: 4, method: "thorough" });
      expect((await server.post(`${prompt}/checks`, { version: 4, method: "quick" })).id).toBe(thorough.id);
      expect(await promote(prompt, { version: 4 })).toBe("409 inconclusive");
    });

    test("of several promotions at once, one passes and voids the others' checks", async () => {
      const other = store === "postgres" ? await startServer({ location: server.location }) : server;
      const prompt = await addPrompt(server, "race", "One.", "Two.", "Three.", "Four.", "Five.");
      const versions = [2, 3, 4, 5];
      for (const version of versions) expect((await runCheck(server, prompt, { version })).verdict).toBe("cannot_tell");
      const replies = await Promise.all(
        versions.map((version) => [server, other][version % 2].request("POST", `${prompt}/default`, { version })),
      );
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
      expect(await served("race")).toBe(replies.find(({ status }) => status === 200).body.version);
      if (other !== server) await other.stop();
    });

    test("an evaluation prompt replaces the evaluators' instructions, as another scorer version", async () => {
      const fields = { purpose: "evaluation", name: "strict", text: "Be very strict." };
      expect((await server.request("POST", "/prompts", { ...fields, agent: "a" })).body.error.message).toMatch(/agent/);
      const prompt = `/prompts/${(await server.post("/prompts", fields)).id}`;
      const judged = async (number) => {
        await addChats(server, "judged", number, number);
        const [{ version }] = (await server.get(`/answers/judged-${number}:1`)).evaluations;
        return [version - evaluator.version, model.calls.findLast(isJudging).system.slice(0, 15)];
      };
      await promote(prompt);
      expect(await judged(1)).toEqual([1, "Be very strict."]);
      await server.post(`${prompt}/versions`, { text: "Be very gentle." });
      expect(await promote(prompt)).toBe("ungated");
      expect(await judged(2)).toEqual([2, "Be very gentle."]);
      await server.delete(`${prompt}/default`);
      expect(await judged(3)).toEqual([3, "You check the w"]);
    });
  });
});
