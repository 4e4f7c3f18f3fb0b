import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgedProject } from "../evaluators/support.ts";
import { otherProject } from "../support/access.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const usage = { inputTokens: 100, outputTokens: 20 };
const prompt = { key: "shop", version: 7 };
const RECORDS = [
  {
    ...{
      id: "a",
      outcome: false,
      scores: { intent: { value: "refund", reason: "It says so." } },
      metadata: { cost: "centre" },
    },
    messages: [
      user("Refund?"),
      ...toolUse("refund", "Error: no", { try: 1 }),
      ...toolUse("refund", "Done", { try: 2 }),
      ...toolUse("lookup", "Found"),
      assistant("Worth 4.", { usage, prompt, latencyMs: 300, cost: 0.25 }),
      ...[user("Thanks"), assistant("Worth 5.", { scores: { stars: 4.5 } })],
    ],
  },
  chat("mine", [["Secret?", "Worth 5."]], { source: "personal_chat", outcome: true }),
  chat("erased", [["Gone?", "Worth 5."]], { outcome: true }),
];

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("every metric in SQL and exports", () => {
    let server;
    let api;
    let evaluator;
    const rows = async (sql) => (await api.post("/query", { sql })).rows;
    beforeAll(async () => {
      server = await startServer({ store });
      ({ api, evaluator } = await judgedProject(server, { name: "Quality" }));
      await api.patch("/settings", { metadataKeys: ["cost"] });
      await api.post("/conversations", RECORDS);
      await api.post("/conversations/a/pipeline-results", { context: { score: 0.4 } });
      await (await otherProject(server)).post("/conversations", RECORDS);
      await api.settled();
      await api.delete("/conversations/erased");
    });
    afterAll(() => server.stop());

    test("metric_scores gives each metric's count and mean, whether or not the query names it", async () => {
      const figures = "metric, metric_name, target, count(*), sum(value * weight) / sum(weight)";
      const expected = [];
      for (const { id } of (await api.get("/metrics")).items) {
        const { name, target, count, mean } = await api.get(`/metrics/${id}`);
        if (count > 0) expected.push([id, name, target, count, mean && expect.closeTo(mean)]);
      }
      expected.sort(([a], [b]) => (a < b ? -1 : 1));
      expect(expected.length).toBeGreaterThan(15);
      expect(await rows(`SELECT ${figures} FROM metric_scores GROUP BY metric`)).toEqual(expected);
      const some = ["outcome", "turns", "latency", "stars", evaluator.id];
      const named = `SELECT ${figures} FROM metric_scores WHERE metric IN ('${some.join("', '")}') GROUP BY metric`;
      expect(await rows(named)).toEqual(expected.filter(([id]) => some.includes(id)));
    });

    test("rows say where they came from, but not of a personal or an erased conversation", async () => {
      expect(
        await rows("SELECT label, reason, prompt_version, cost FROM metric_scores WHERE metric = 'intent'"),
      ).toEqual([["refund", "It says so.", "7", "centre"]]);
      const ids = "SELECT DISTINCT chat_id, answer_id FROM metric_scores ORDER BY 1, 2";
      expect(await rows(ids)).toEqual([
        [null, null],
        ["a", null],
        ["a", "a:1"],
        ["a", "a:2"],
      ]);
    });

    test("answers have their usage and signals, and each tool call is a row", async () => {
      const columns = "tokens, output_tokens, latency, cost, metadata_cost, tool_loop, round(toolSuccess)";
      expect(await rows(`SELECT ${columns} FROM answer_metrics WHERE answer_id = 'a:1'`)).toEqual([
        [120, 20, 300, 0.25, "centre", 0, Math.round((await api.get("/answers/a:1")).rules.toolSuccess)],
      ]);
      expect(await rows("SELECT tool, failed, answer_id FROM tool_calls ORDER BY 1, 2")).toEqual([
        ["lookup", 0, "a:1"],
        ["refund", 0, "a:1"],
        ["refund", 1, "a:1"],
      ]);
      expect(await rows("SELECT DISTINCT scorer, cost FROM scores WHERE chat_id = 'a' ORDER BY 1")).toEqual([
        [evaluator.id, "centre"],
        ["rules", "centre"],
      ]);
    });

    test("an alert's SQL can read them, also in a preview", async () => {
      const rule = {
        metric: "sql",
        sql: "SELECT avg(value) AS value FROM metric_scores WHERE metric = 'stars'",
        condition: { type: "threshold", value: 1 },
      };
      const { id } = await api.post("/alerts", rule);
      expect((await api.post(`/alerts/${id}/check`)).lastCheck.value).toBe(4.5);
      const other = await otherProject(server);
      const startedAt = new Date(Date.now() - 86_400_000).toISOString();
      await other.post("/conversations", chat("b", [["One?", "Yes."]], { startedAt, scores: { stars: 0.5 } }));
      expect((await other.post("/alerts/preview", rule)).firings).toMatchObject([{ value: 0.5 }]);
    });

    test("exports and the Prometheus page carry them", async () => {
      const lines = async (path) => (await api.get(path)).trim().split("\n");
      expect((await lines("/exports/metric-scores?metric=stars")).map(JSON.parse)).toMatchObject([
        { metric: "stars", value: 4.5, answer_id: "a:2", timestamp: expect.stringMatching(/Z$/) },
      ]);
      const [[count]] = await rows("SELECT count(*) FROM metric_scores");
      expect(await lines("/exports/metric-scores?format=csv")).toHaveLength(count + 1);
      expect(await lines("/exports/tool-calls")).toHaveLength(3);
      expect(await lines("/exports/answer-metrics")).toHaveLength(4);
      expect((await api.request("GET", "/exports/metric-scores?metric=nothing")).status).toBe(400);
      const page = await lines("/../../metrics");
      expect(page).toContainEqual(expect.stringMatching(/^marksheet_metric_mean{.*metric="stars".*} 4.5$/));
      expect(page).toContainEqual(expect.stringMatching(/^marksheet_metric_label_share{.*label="refund"} 1$/));
    });
  });
});
