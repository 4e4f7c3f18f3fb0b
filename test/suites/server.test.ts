import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { otherProject } from "../support/access.ts";
import { cli } from "../support/cli.ts";
import { chat } from "../support/records.ts";
import { addProvider } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { echo, rate, stage, turns } from "./support.ts";

const named = (...names) => names.map((name) => ({ name, turns: turns(name) }));
const items = async (api, path) => (await api.get(path)).items;

async function finished(api, { id }) {
  await expect.poll(async () => (await api.get(`/runs/${id}`)).status).not.toBe("running");
  return { ...(await api.get(`/runs/${id}`)), results: await items(api, `/runs/${id}/results`) };
}
const runSuite = async (api, suite, body) => finished(api, await api.post(`/suites/${suite.id}/runs`, body));

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("suites", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store, env: { SERVER_SECRET: "never-leaves-the-server" } });
    });
    afterAll(() => server.stop());

    /** A project of its own, with a judge. */
    async function project(scripts) {
      const [api, staged] = await Promise.all([otherProject(server), stage(scripts)]);
      const provider = await addProvider(api, staged.judge);
      const env = { MARKSHEET_URL: server.url, MARKSHEET_KEY: api.key };
      const command = (args, more) => cli(args, { cwd: staged.folder, env: { ...env, ...more } });
      const create = (more) => api.post("/suites", { agent: "banking", target: staged.target, ...more });
      return { ...staged, api, provider, command, create };
    }

    test("a run holds cases to their thresholds, spends budget, and compares with the one before", async () => {
      const { api, agent, create } = await project();
      const suite = await create({
        concurrency: 2,
        cases: [...named("steady", "Clarity=2", "breaks", "crashes"), { ...named("off")[0], disabled: true }],
      });
      const first = await runSuite(api, suite);
      expect(first).toMatchObject({ status: "done", total: 4, passed: 3, failed: 1, errors: 0, score: 4.8125 });
      expect(first.results[1].thresholds[2]).toMatchObject({
        dimension: "Clarity",
        value: 2,
        reason: "Clarity earns 2.",
      });
      expect(agent.calls.map(({ headers }) => headers["x-marksheet-run"])).toEqual(Array(4).fill(first.id));
      expect(agent.mostAtOnce).toBeLessThanOrEqual(2);

      const replies = { breaks: "Accuracy=0", crashes: { status: 500 } };
      agent.script = ({ prompt }) => replies[prompt] ?? "Fine.";
      const { caseId } = first.results[1];
      await api.patch(`/suites/${suite.id}/cases/${caseId}`, { name: "renamed" });
      const second = await runSuite(api, suite);
      const comparison = await api.get(`/runs/${second.id}/comparison`);
      expect(comparison.cases.map(({ name, change }) => `${name} ${change}`)).toEqual([
        "breaks broken",
        "renamed fixed",
        "crashes not_compared",
        "steady unchanged",
      ]);
      expect(comparison.passRate).toMatchObject({ pairs: 3, improved: 1, worsened: 1, p: 1 });
      const history = await items(api, `/suites/${suite.id}/cases/${caseId}/results`);
      expect(history.map(({ verdict }) => verdict)).toEqual(["passed", "failed"]);

      await api.patch("/settings", { dailyTokenBudget: 1 });
      const [result] = (await runSuite(api, suite, { caseIds: [caseId] })).results;
      expect(result).toMatchObject({ verdict: "error", error: expect.stringContaining("budget") });
    });

    test("secrets are sealed, never shown, kept by a push, dropped with the URL and never read from variables", async () => {
      const { api, agent, target } = await project();
      const suite = { agent: "banking", defaults: { dimensions: [] }, cases: named("a") };
      const push = (more) => api.put("/suites", { ...suite, target: { ...target, ...more } });
      const sent = async (pushed) => {
        await runSuite(api, pushed);
        const { authorization, "x-token": token, "x-env": env } = agent.calls.at(-1).headers;
        return [authorization, token, env];
      };
      const variables = { apiKeyEnv: "SERVER_SECRET", headers: { "X-Env": `\${SERVER_SECRET}` } };
      const unresolved = await push(variables);
      expect(unresolved.warnings.join()).toContain("apiKey, headers.X-Env");
      expect(await sent(unresolved)).toEqual([undefined, undefined, undefined]);

      const pushed = await push({ apiKey: "sk-hush-1", headers: { "X-Token": "hush-2" } });
      expect(pushed.secrets).toEqual(["apiKey", "headers.X-Token"]);
      const paths = ["/suites", `/suites/${pushed.id}/file`, "/audit-log"];
      expect(JSON.stringify([pushed, await Promise.all(paths.map((path) => api.get(path)))])).not.toContain("hush");
      for (const file of readdirSync(server.location.data)) {
        expect(readFileSync(join(server.location.data, file)).includes("hush-")).toBe(false);
      }
      expect(await sent(await push({}))).toEqual(["Bearer sk-hush-1", "hush-2", undefined]);
      expect(await sent(await push({ headers: { "x-token": null } }))).toEqual([
        "Bearer sk-hush-1",
        undefined,
        undefined,
      ]);
      expect(await sent(await push({ baseUrl: `${agent.url}/v2` }))).toEqual([undefined, undefined, undefined]);

      for (const local of [
        { kind: "command", command: "true" },
        { kind: "module", path: "a.mjs" },
      ]) {
        expect((await api.request("PUT", "/suites", { ...suite, target: local })).status).toBe(400);
        expect((await api.request("PATCH", `/suites/${pushed.id}`, { target: local })).status).toBe(400);
      }
    });

    test("history follows a case through upload, pull, rename and push", { tags: "full" }, async () => {
      const { api, agent, folder, target, write, command } = await project();
      write({ target: { ...target, apiKeyEnv: "AGENT_KEY" }, cases: named("one", "two", "three") });
      const env = { AGENT_KEY: "sk-from-ci" };
      expect((await command(["test", "suite.yaml", "--upload"], env)).code).toBe(0);
      const suite = JSON.parse(
        (await command(["suite", "push", "suite.yaml", "--with-secrets", "--json"], env)).stdout,
      );
      expect(suite).toMatchObject({ name: "suite", added: 0, changed: 0, lastRun: { origin: "upload", passed: 3 } });

      const { stdout } = await command(["suite", "pull", "banking"]);
      expect(stdout).not.toContain("sk-from-ci");
      const pulled = parse(stdout);
      const [one, { id: _id, ...two }] = pulled.cases;
      const cases = [
        { ...one, name: "uno", turns: turns("changed") },
        { ...two, name: "dos" },
      ];
      writeFileSync(join(folder, "pulled.json"), JSON.stringify({ ...pulled, cases }));
      expect((await command(["suite", "push", "pulled.json"])).stdout).toContain("0 added, 2 changed, 1 removed");

      for (const { caseId, name } of (await runSuite(api, suite)).results) {
        const history = await items(api, `/suites/${suite.id}/cases/${caseId}/results`);
        expect(history.map((each) => each.name)).toEqual([name, { uno: "one", dos: "two" }[name]]);
      }
      expect(agent.calls.at(-1).apiKey).toBe("sk-from-ci");
    });

    test("a new case copies its agent's defaults, and later changes leave it alone", async () => {
      const { api, create } = await project();
      expect(await items(api, "/defaults")).toEqual([
        {
          ...{ name: "default", builtIn: true, defaultThreshold: { minimum: 4 } },
          dimensions: ["Accuracy", "Relevance", "Clarity", "Politeness"].map((name) => ({ name })),
          performance: { tokens: { max: 20 }, time: { max: 15 } },
        },
      ]);
      expect((await api.request("PUT", "/agents/banking", { defaults: "strict" })).status).toBe(400);
      await api.put("/defaults/strict", { defaultThreshold: { minimum: 5 }, dimensions: ["Empathy"] });
      await api.put("/agents/banking", { defaults: "strict" });
      const suite = await create();
      const path = `/suites/${suite.id}`;
      const written = await api.post(`${path}/cases`, named("written")[0]);
      await api.put("/defaults/strict", { defaultThreshold: false });
      const imported = await api.post(`${path}/import`, "Question,Answer\nWhy?,Because.", {
        "content-type": "text/csv",
      });
      expect(imported).toEqual({ added: 1, skipped: 0 });
      await api.post(`${path}/cases/${written.id}/duplicate`);
      expect(await items(api, `${path}/cases`)).toMatchObject([
        { name: "written", defaultThreshold: { minimum: 5 }, dimensions: [{ name: "Empathy" }] },
        { name: "Why?", defaultThreshold: false, dimensions: [{ name: "Empathy" }] },
        { name: "written (2)", defaultThreshold: { minimum: 5 } },
      ]);
      expect((await api.request("POST", `${path}/cases`, named("written")[0])).status).toBe(409);
      expect((await api.request("DELETE", "/defaults/strict")).status).toBe(409);
    });

    test("cases come from conversations and the regression set, and go when their conversation turns personal", async () => {
      const { api, judge, target } = await project();
      const usage = { usage: { inputTokens: 90, outputTokens: 10 }, latencyMs: 60_000 };
      const pairs = [
        ["Hello", "Hi", usage],
        ["My private worry?", "A wrong answer.", { rating: "not_helpful" }],
      ];
      await api.post("/conversations", chat("c1", pairs, { agent: "banking" }));
      const whole = await api.post("/cases", { conversationId: "c1" });
      expect(whole.turns[0]).toEqual({ question: "Hello", expected: "Hi", baseline: { tokens: 100, timeMs: 60_000 } });

      await api.settled();
      const [review] = await items(api, "/reviews");
      await api.post(`/reviews/${review.id}/decision`, { decision: "accept", note: "Name the fee." });
      const [entry] = await items(api, "/regression-set");
      const fromEntry = await api.post("/cases", { regressionEntryId: entry.id });
      expect(fromEntry.turns[1]).toEqual({ question: "My private worry?", note: "Name the fee." });

      const path = `/suites/${whole.suiteId}`;
      expect((await api.request("POST", `${path}/runs`)).status).toBe(422);
      await api.post(`${path}/cases/${whole.id}/duplicate`);
      await api.post(`${path}/cases`, named("own")[0]);
      const run = await runSuite(api, await api.patch(path, { target }));
      expect(judge.calls.filter(({ prompt }) => prompt.includes("<reviewer_note>\nName the fee."))).toHaveLength(1);

      await api.delete(`${path}/cases/${fromEntry.id}`);
      await api.post("/conversations", { id: "c1", source: "personal_chat", messages: [] });
      expect((await items(api, `${path}/cases`)).map(({ name }) => name)).toEqual(["own"]);
      expect(await finished(api, run)).toMatchObject({ total: 1, results: [{ name: "own" }] });
      expect((await api.request("POST", "/cases", { conversationId: "c1" })).status).toBe(404);
    });

    test("cancelling keeps what finished, and calls nothing more", async () => {
      const { api, agent, create } = await project({ agent: ({ prompt }) => (prompt === "b" ? { hang: true } : "Hi") });
      const suite = await create({ concurrency: 1, cases: named("a", "b", "c") });
      const run = await api.post(`/suites/${suite.id}/runs`);
      await expect.poll(() => agent.calls.length).toBe(2);
      expect(await api.get(`/runs/${run.id}`)).toMatchObject({ status: "running", finished: 1, total: 3 });
      await api.post(`/runs/${run.id}/cancel`);
      await api.settled();
      expect(await finished(api, run)).toMatchObject({ status: "cancelled", total: 3, results: [{ name: "a" }] });
      expect(agent.calls).toHaveLength(2);
    });

    test("a paused provider and a restart lose no case, and the agent is not asked twice", {
      tags: "full",
    }, async () => {
      let own = await startServer({ store });
      try {
        const { agent, judge, target } = await stage({
          agent: (call) => (call.prompt === "b" ? { hang: true } : echo(call)),
          judge: () => ({ status: 401 }),
        });
        const provider = await addProvider(own, judge);
        const suite = await own.post("/suites", { agent: "a", target, concurrency: 2, cases: named("a", "b", "c") });
        const run = await own.post(`/suites/${suite.id}/runs`);
        await expect.poll(async () => (await own.get(`/runs/${run.id}`)).waitingFor).toContain("paused");
        await expect.poll(() => agent.calls.length).toBe(2);
        await own.stop();
        [agent.script, judge.script] = [echo, rate];
        own = await startServer({ store, location: own.location });
        await own.patch(`/providers/${provider.id}`, { apiKey: "sk-a-better-key" });
        expect(await finished(own, run)).toMatchObject({ status: "done", passed: 3 });
        expect(agent.calls.map(({ prompt }) => prompt).sort()).toEqual(["a", "b", "b", "c"]);
      } finally {
        await own.stop();
      }
    });
  });
});
