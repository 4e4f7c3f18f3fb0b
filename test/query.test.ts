// @module-tag full
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EXAMPLES } from "../src/web/features/scores/examples.ts";
import { otherProject } from "./support/access.ts";
import { cli, scratchFolder } from "./support/cli.ts";
import { assistant, chat, toolUse, user } from "./support/records.ts";
import { addProvider, startModel, verdict } from "./support/scripted-model.ts";
import { STORES, startServer } from "./support/server.ts";

const STARTED = new Date(Date.now() - 3_600_123).toISOString();
const RECORDS = [
  {
    ...{
      id: "c1",
      agent: "shop",
      userId: "u1",
      teamId: "t1",
      outcome: false,
      startedAt: STARTED,
      metadata: { intent: "refund", model: "clash" },
    },
    messages: [
      user("Refund?"),
      ...toolUse("refund", "Error: no"),
      assistant("No.", {
        id: "m1",
        model: "small",
        provider: "p",
        prompt: { id: "p1", key: "shop", version: 7 },
        skill: { name: "s", version: 2 },
      }),
    ],
  },
  chat("private", [["q", "a", { id: "m2" }]], { source: "personal_chat", userId: "u2" }),
  { id: "rca", source: "incident_rca", incidentId: "inc-9", messages: [assistant("The disk.")] },
  chat("old", [["q", "a"]], { startedAt: "2020-01-01T00:00:00Z" }),
];

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`SQL on ${store}`, () => {
    let api;
    let model;
    const ask = (sql, range) => api.request("POST", "/query", { sql, ...range });
    const rows = async (sql, range) => (await api.post("/query", { sql, ...range })).rows;
    beforeAll(async () => {
      [api, model] = await Promise.all([startServer({ store }), startModel(() => verdict(4, "=Fine"))]);
      await addProvider(api, model);
      await api.post("/evaluators", {
        name: "Quality",
        rubric: "Is it good?",
        sources: ["team_chat"],
        samplePercent: 100,
      });
      await api.patch("/settings", { metadataKeys: ["intent", "model"] });
      await api.post("/conversations", RECORDS);
      await api.post("/conversations/c1/pipeline-results", {
        hallucination: { faithfulness: 0.25, reason: "Made up." },
      });
      await (await otherProject(api)).post("/conversations", chat("theirs", [["q", "a"]], { agent: "their-agent" }));
      await api.settled();
    });
    afterAll(() => Promise.all([api.stop(), model.stop()]));

    test("the documented query runs as written", async () => {
      const sql = `SELECT avg(score) AS value FROM "_agent_score_traces" WHERE scorer_kind = 'evaluator'`;
      expect(await api.post("/query", { sql, days: 2 })).toEqual({
        columns: ["value"],
        rows: [[0.75]],
        truncated: false,
      });
    });

    test("each column holds what it says", async () => {
      const result = await api.post("/query", {
        sql: "select * from scores where chat_id = 'c1' order by scorer_kind",
      });
      const [judged, rules] = result.rows.map((row) =>
        Object.fromEntries(result.columns.map((name, index) => [name, row[index]])),
      );
      expect(rules).toEqual({
        ...{ timestamp: STARTED, agent: "shop", environment: "default", channel: "default", source: "team_chat" },
        ...{
          target_kind: "chat_answer",
          target_id: "m1",
          scorer: "rules",
          scorer_kind: "rules",
          samples: 1,
          weight: 1,
        },
        ...{
          score: expect.closeTo(2 / 3, 12),
          tool_success: 0,
          evidence: null,
          query_validity: null,
          answer_format: 1,
        },
        ...{ completion: 1, feedback: null, reason: null, evaluator_model: null, chat_id: "c1", team_id: "t1" },
        ...{ automation_id: null, user_id: "u1", prompt_template_id: "p1", prompt_version: "7", prompt_key: "shop" },
        ...{
          provider_id: "p",
          model: "small",
          skill: "s",
          skill_version: "2",
          intent: "refund",
          metadata_model: "clash",
        },
      });
      expect(judged).toMatchObject({
        scorer: expect.stringMatching(/^ev/),
        score: 0.75,
        reason: "=Fine",
        completion: null,
      });
      expect(
        await rows(
          "select target_kind, target_id, user_id, chat_id from scores where source <> 'team_chat' order by source",
        ),
      ).toEqual([
        ["incident_rca", "inc-9", null, "rca"],
        ["chat_answer", null, null, null],
      ]);
      expect(
        await rows("select pipeline, score, flagged, measures ->> 'faithfulness', reason from conversation_scores"),
      ).toEqual([["hallucination", 0.25, 1, 0.25, "Made up."]]);
    });

    test("it sees this project's rows in the range, once each, however it names them", async () => {
      await api.put("/answers/c1:1/rating", { rating: "helpful" });
      expect(await rows("select count(*) from SCORES; -- all")).toEqual([[4]]);
      expect(await rows("select distinct chat_id from scores", { from: "2019-12-31", to: "2020-01-01" })).toEqual([
        ["old"],
      ]);
      expect(
        await rows(
          "with answers as (select agent from main.scores) select count(*) from answers where agent like 'their%'",
        ),
      ).toEqual([[0]]);
      expect(await rows("select count(*) from scores join conversation_scores using (chat_id)")).toEqual([[2]]);
      expect(await rows("select j.value, ';' from conversation_scores, json_each(agents) j")).toEqual([["shop", ";"]]);
    });

    test("the list of answers can be held to those that an evaluator scored", async () => {
      const ids = async (judged) => (await api.get(`/answers?days=2&judged=${judged}`)).items.map(({ id }) => id);
      expect([await ids(true), await ids(false)]).toEqual([["c1:1"], ["rca:1"]]);
    });

    test("the page's examples run", async () => {
      for (const { sql } of EXAMPLES) expect((await rows(sql)).length, sql).toBeGreaterThan(0);
    });

    test("other tables, files, writes and second statements are refused", async () => {
      const file = join(scratchFolder(), "out.db");
      const statements = [
        ...["answers", "turns", "projects", "sqlite_master", "pragma_database_list", "pg_catalog.pg_tables"].map(
          (name) => `select * from ${name}`,
        ),
        `attach '${join(api.location.data, "marksheet.db")}' as other`,
        `vacuum into '${file}'`,
        `select load_extension('${file}')`,
        `select readfile('${file}')`,
        "delete from scores",
        "with one as (select 1) insert into scores (score) select * from one",
        "pragma query_only = off",
        "select 1; select 2",
        "select 1 /* ; */ ; delete from scores",
        "select 1\0; select 2",
        "select from",
      ];
      for (const sql of statements) {
        expect(await ask(sql), sql).toMatchObject({
          status: 400,
          body: { error: { message: expect.stringMatching(/^sql: /) } },
        });
      }
      expect(existsSync(file)).toBe(false);
    });

    test("an endless recursion and a huge string are ended while the server answers", async () => {
      const endless = "with recursive n(i) as (select 1 union all select i + 1 from n)";
      const doubling =
        "with recursive s(t) as (select 'xx' union all select t || t from s) select max(length(t)) from s";
      let running = true;
      const ended = Promise.all([
        ask(`${endless} select count(*) from n`),
        ask(doubling),
        ask("select hex(zeroblob(20000000))"),
      ]).finally(() => {
        running = false;
      });
      let checks = 0;
      for (; running; checks++) {
        expect((await fetch(`${api.url}/healthz`)).status).toBe(200);
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      const [slow, greedy, wide] = (await ended).map(({ body }) => body.error.message);
      expect(checks).toBeGreaterThan(10);
      expect(slow).toContain("time limit");
      expect(greedy).toMatch(/memory|too big|time limit/);
      expect(wide).toContain("first row");
      const many = await api.post("/query", { sql: `${endless} select i from n` });
      expect([many.rows.length, many.truncated]).toEqual([10_000, true]);
    });

    test("marksheet query prints a table, CSV or JSON", async () => {
      const run = (...args) =>
        cli(["query", ...args], { env: api.env, input: "select score, reason from scores where reason is not null" });
      const [table, csv, json, wrong] = await Promise.all([
        run("-"),
        run("-", "--csv"),
        run("-", "--json"),
        run("select nothing_here"),
      ]);
      expect(table.stdout).toBe("score  reason\n 0.75  =Fine\n");
      expect(csv.stdout).toBe("\ufeffscore,reason\r\n0.75,'=Fine\r\n");
      expect(JSON.parse(json.stdout).rows).toEqual([[0.75, "=Fine"]]);
      expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("nothing_here") });
    });
  });
}
