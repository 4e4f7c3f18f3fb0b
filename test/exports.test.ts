// @module-tag full
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject } from "./support/access.ts";
import { cli, scratchFolder } from "./support/cli.ts";
import { assistant, chat, toolUse, user } from "./support/records.ts";
import { ADMIN_KEY, STORES, startServer } from "./support/server.ts";

const AGENT = '=cmd|"x", \\ größe';
const RICH = {
  ...{
    id: "rich",
    agent: AGENT,
    userId: "u",
    url: "https://chat.example/1",
    ended: true,
    facts: { host: "a" },
    metadata: { tier: 2 },
  },
  messages: [
    { role: "system", content: "Be brief." },
    assistant("Hello"),
    user("Where?\0"),
    ...toolUse("lookup", "Error: gone", { n: 1 }),
    assistant("", { id: "m1", model: "small", status: "failed", rating: "helpful", citations: [{ toolCallId: "x" }] }),
    assistant("Staff here.", { author: "human" }),
    user("Bye"),
  ],
};
// More than a page, all at one instant.
const MANY = Array.from({ length: 1200 }, (_, n) =>
  chat(`c${n}`, [["q", "a"]], { agent: "bulk", startedAt: "2026-01-01T00:00:00Z" }),
);
const lines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`exports on ${store}`, () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
      await api.post("/conversations", [RICH, ...MANY, chat("private", [["q", "a"]], { source: "personal_chat" })]);
      await api.put("/answers/rich:1/rating", { rating: "not_helpful" });
      const [review] = (await api.get("/reviews")).items;
      await api.post(`/reviews/${review.id}/decision`, { decision: "accept", note: "+1 line\n2nd; line" });
    });
    afterAll(() => api.stop());

    test("exported conversations import as they were", async () => {
      const file = join(scratchFolder(), "all.jsonl");
      expect(await cli(["export", "-o", file], { env: api.env })).toMatchObject({ code: 0, stdout: "" });
      const other = await otherProject(api);
      expect(await other.post("/conversations", readFileSync(file))).toEqual({
        conversations: 1201,
        answers: 1201,
        rejected: [],
      });
      const read = async (client) => {
        const { turns, ...fields } = await client.get("/conversations/rich");
        return { ...fields, turns: turns.map(({ review: _review, ratings: _ratings, ...turn }) => turn) };
      };
      expect(await read(other)).toEqual(await read(api));
    });

    test("scores come once each, as JSON Lines or as CSV with formulas made inert", async () => {
      const scores = lines(await api.get("/exports/scores"));
      expect(scores).toHaveLength(1202);
      expect(new Set(scores.map((row) => row.chat_id)).size).toBe(1202);
      expect(scores[0]).toMatchObject({ timestamp: "2026-01-01T00:00:00.000Z", score: 1, evidence: null });
      const { stdout } = await cli(["export", "scores", "--format", "csv", "--agent", AGENT], { env: api.env });
      expect(stdout[0]).toBe("\ufeff");
      expect(parse(stdout, { columns: true, bom: true })).toMatchObject([
        { agent: `'${AGENT}`, feedback: "0", query_validity: "" },
      ]);
    });

    test("reviews and the regression set come out too", async () => {
      expect(lines(await api.get("/exports/reviews"))).toMatchObject([{ answerId: "rich:1", status: "accepted" }]);
      expect(lines(await api.get("/exports/regression-set"))).toMatchObject([{ toolFindings: [{ name: "lookup" }] }]);
      const csv = await api.get("/exports/regression-set?format=csv");
      expect(parse(csv, { columns: true })).toMatchObject([{ note: "'+1 line\n2nd; line" }]);
      expect(await cli(["export", "reviews", "--days", "3"], { env: api.env })).toMatchObject({ code: 2, stdout: "" });
    });

    test("/metrics needs a key, and escapes names", async () => {
      expect((await fetch(`${api.url}/metrics`)).status).toBe(401);
      const text = await (
        await fetch(`${api.url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_KEY}` } })
      ).text();
      expect(text).toContain('marksheet_answers_total{project="default"} 1202\n');
      expect(text).toContain('marksheet_agent_rules_score{project="default",agent="=cmd|\\"x\\", \\\\ größe"} 10\n');
      expect(text).not.toContain("marksheet_agent_evaluator_score{");
      for (const line of text.trimEnd().split("\n")) expect(line).toMatch(/^# (HELP|TYPE) \w+ |^\w+\{.*\} [\d.]+$/);
    });
  });
}
