import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { otherProject } from "./support/access.ts";
import { assistant, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
const BELOW_80 = {
  metric: "rules",
  windowMinutes: 1440,
  everyMinutes: 1440,
  condition: { type: "threshold", value: 80 },
};
let serial = 0;

/** One-turn chats of `ago` milliseconds ago. An empty answer scores 0 by the rules, and any other 100. */
const chats = (count, text, { ago = 10 * MINUTE, answer, steps = [], ...fields } = {}) =>
  Array.from({ length: count }, () => ({
    ...{ id: `c${serial++}`, startedAt: new Date(Date.now() - ago).toISOString(), ended: true, ...fields },
    messages: [user("Where is my order?"), ...steps, ...(text === null ? [] : [assistant(text, answer)])],
  }));

/** A receiver on loopback. `statuses` are its next answers; after them it says 200. */
async function receiver(...statuses) {
  const received = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    received.push({ path: request.url, headers: request.headers, text, body: JSON.parse(text) });
    const status = statuses.shift() ?? 200;
    if (status !== "hang") response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/hook/private-path`;
  return { url, received, types: () => received.map(({ body }) => body.type) };
}

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("alerts", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    async function watching(rule, records = []) {
      const project = await otherProject(server);
      if (records.length > 0) await project.post("/conversations", records);
      const alert = await project.post("/alerts", rule);
      const path = `/alerts/${alert.id}`;
      await expect.poll(async () => (await project.get(path)).lastCheck).not.toBeNull();
      return { project, alert, path, check: () => project.post(`${path}/check`) };
    }

    test("sends one signed notice for each change, in order, and tries again with the same id", async () => {
      const hook = await receiver(503);
      const { project, alert, path, check } = await watching({
        ...BELOW_80,
        consecutive: 2,
        destinations: [{ kind: "webhook", url: hook.url }],
      });
      expect(await project.get(path)).toMatchObject({ state: "ok", lastCheck: { outcome: "no_data", value: null } });
      await project.post("/conversations", chats(2, ""));
      expect((await check()).state).toBe("pending");
      await Promise.all([check(), check(), check()]);
      await project.post("/conversations", chats(18, "On its way."));
      expect(await check()).toMatchObject({ state: "resolved", lastCheck: { value: 90, samples: 20 } });
      expect((await check()).state).toBe("ok");

      await expect.poll(hook.types).toEqual(["alert.firing", "alert.firing", "alert.resolved"]);
      const [first, { headers, text, body }] = hook.received;
      expect([first.headers["webhook-id"], first.text]).toEqual([headers["webhook-id"], text]);
      const key = Buffer.from(alert.destinations[0].secret.replace("whsec_", ""), "base64");
      const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
      expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", key).update(signed).digest("base64")}`);
      expect(body.data).toMatchObject({ value: 0, limit: 80, link: server.url + path });

      const history = await project.get(`${path}/history`);
      expect(history.items.map((event) => event.state)).toEqual(["resolved", "firing", "pending"]);
      const log = async () =>
        (await project.get("/alert-deliveries")).items.map((each) => `${each.status} ${each.attempts}`);
      await expect.poll(log).toEqual(["delivered 1", "delivered 2"]);
      const shown = await Promise.all([path, "/alerts", "/alert-destinations"].map((each) => project.get(each)));
      expect(JSON.stringify(shown)).not.toMatch(/whsec_|private-path/);
    });

    test("the usual rule fires on a fall against earlier days, and tells Slack the cause as plain text", async () => {
      const slack = await receiver();
      const version = (number) => ({ answer: { prompt: { key: "<!channel>", version: number } } });
      const past = [1, 2, 3].flatMap((days) => chats(40, "Done.", { ago: days * DAY + 10 * MINUTE, ...version("1") }));
      const rule = {
        metric: "rules",
        name: "<!here> @channel *now*",
        destinations: [{ kind: "slack", url: slack.url }],
      };
      const { project, check } = await watching(rule, [...past.slice(40), ...chats(30, "Done.", version("1"))]);
      expect((await check()).lastCheck.outcome).toBe("too_little_history");
      await project.post("/conversations", [...past.slice(0, 40), ...chats(10, "", version("2"))]);
      expect(await check()).toMatchObject({ state: "firing", lastCheck: { value: 75, expected: 100, limit: 92.5 } });
      await expect.poll(() => slack.received).toHaveLength(1);
      const [{ text, body }] = slack.received;
      expect(body.text).toContain("Leading cause: prompt &lt;!channel&gt; v2");
      expect(text).not.toMatch(/<!|@channel/);
      expect(body.blocks.map((block) => block.text.type)).toEqual(["plain_text", "plain_text", "plain_text", "mrkdwn"]);
    });

    test("a mute holds a notice back until it ends, and a quiet import sets nothing off", async () => {
      const hook = await receiver();
      const mutedUntil = new Date(Date.now() + DAY).toISOString();
      const { project, path, check } = await watching({
        ...BELOW_80,
        mutedUntil,
        destinations: [{ kind: "webhook", url: hook.url }],
      });
      await project.post("/conversations?import=true", chats(3, ""));
      expect((await check()).lastCheck.outcome).toBe("no_data");
      await project.post("/conversations", chats(1, ""));
      expect((await check()).state).toBe("firing");
      expect((await project.get("/alert-deliveries")).items).toEqual([]);
      await project.patch(path, { mutedUntil: null });
      await check();
      await expect.poll(hook.types).toEqual(["alert.firing"]);
    });

    test("each metric reads its own rows, of its own agent", async () => {
      const mine = { agent: "support", ago: 40 * MINUTE };
      const records = [
        ...chats(3, "Done.", { ...mine, steps: toolUse("lookup", "Found"), answer: { rating: "helpful" } }),
        ...chats(1, "Done.", { ...mine, steps: toolUse("lookup", "Error: no"), answer: { rating: "not_helpful" } }),
        ...chats(2, null, mine),
        ...chats(5, "", { ...mine, agent: "other", steps: toolUse("lookup", "Error: no") }),
        ...chats(5, "", { ...mine, ago: 2 * DAY }),
      ];
      const { project, path, check } = await watching({ ...BELOW_80, agent: "support" }, records);
      await project.post(`/conversations/${records[0].id}/pipeline-results`, { context: { score: 0.4 } });
      await project.patch("/settings", { dailyTokenBudget: 1000 });
      const values = {};
      for (const change of [
        ...["tool_failures", "not_helpful", "unanswered", "no_traffic", "evaluators", "judge_failures"].map(
          (metric) => ({ metric }),
        ),
        { metric: "pipeline", pipeline: "context" },
        { metric: "sql", sql: "SELECT count(*) AS value FROM scores;" },
        { metric: "budget", agent: null },
      ]) {
        await project.patch(path, change);
        values[change.metric] = (await check()).lastCheck.value;
      }
      expect(values).toEqual({
        ...{ tool_failures: 25, not_helpful: 25, unanswered: 2, no_traffic: 4, pipeline: 0.4, sql: 4, budget: 0 },
        ...{ evaluators: null, judge_failures: null },
      });
    });

    test("previews when a rule would have fired, alike for a metric and for its SQL", async () => {
      const project = await otherProject(server);
      const days = Array.from({ length: 12 }, (_, day) => chats(3, day === 4 ? "" : "Done.", { ago: (day + 1) * DAY }));
      await project.post("/conversations?import=true", days.flat());
      const condition = { type: "anomaly", minDeviation: 2.5 };
      const preview = (rule) => project.post("/alerts/preview", { ...rule, condition, minSamples: 3 });
      const byMetric = await preview({ metric: "rules" });
      expect(byMetric).toMatchObject({ checks: 2880, firingCount: 1, firings: [{ value: 0, expected: 100 }] });
      const fired = Date.parse(byMetric.firings[0].at) - Date.parse(days[4][0].startedAt);
      expect(fired > 0 && fired <= 15 * MINUTE).toBe(true);
      const bySql = await preview({
        metric: "sql",
        sql: `WITH mine AS (SELECT score FROM "_agent_score_traces" WHERE scorer_kind = 'rules')
          SELECT 100 * avg(score) AS value, (SELECT count(*) FROM mine) AS samples FROM mine; -- as the metric`,
      });
      const { message: _message, ...firing } = byMetric.firings[0];
      expect(bySql).toMatchObject({ firings: [firing], days: byMetric.days });
    });

    test("the test button reports a redirect and does not follow it", async () => {
      const hook = await receiver(307);
      const { id } = await server.post("/alert-destinations", { kind: "webhook", url: hook.url });
      const send = () => server.post(`/alert-destinations/${id}/test`);
      expect(await send()).toMatchObject({ status: "failed", responseStatus: 307 });
      expect(await send()).toMatchObject({ status: "delivered", type: "alert.test" });
      expect(hook.received.map(({ path }) => path)).toEqual(["/hook/private-path", "/hook/private-path"]);
    });

    test.each([
      [{ metric: "rules", windowMinutes: 4 }, "windowMinutes"],
      [{ metric: "pipeline" }, "pipeline: needed"],
      [{ metric: "sql", sql: "SELECT avg(score) FROM scores" }, "column named value"],
      [{ metric: "sql", sql: "DELETE FROM scores" }, "sql:"],
      [{ metric: "rules", destinations: ["dst_unknown"] }, "destinations.0"],
      [{ metric: "rules", destinations: [{ kind: "slack", url: "not a URL" }] }, "destinations.0.url"],
    ])("refuses %j, and stores nothing", async (rule, message) => {
      const { status, body } = await server.request("POST", "/alerts", rule);
      expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
      expect((await server.get("/alerts")).items).toEqual([]);
    });

    test.runIf(store === "postgres")("two servers that check at once send one notice", async () => {
      const hook = await receiver();
      const twin = await startServer({ store, location: server.location });
      onTestFinished(() => twin.stop());
      const { id } = await server.post("/alerts", {
        metric: "no_traffic",
        destinations: [{ kind: "webhook", url: hook.url }],
      });
      await Promise.all([server, twin, server, twin].map((each) => each.post(`/alerts/${id}/check`)));
      await server.settled();
      expect(hook.types()).toEqual(["alert.firing"]);
    });

    // On PostgreSQL a killed process's jobs wait half a minute for their lease to end.
    test.runIf(store === "sqlite")("a kill in mid-delivery loses no notice and makes no second one", async () => {
      const hook = await receiver("hang");
      const first = await startServer({ store });
      const { id } = await first.post("/alerts", {
        metric: "no_traffic",
        destinations: [{ kind: "webhook", url: hook.url }],
      });
      await expect.poll(hook.types).toEqual(["alert.firing"]);
      await first.stop("SIGKILL");
      const second = await startServer({ store, location: first.location });
      onTestFinished(() => second.stop());
      expect((await second.post(`/alerts/${id}/check`)).state).toBe("firing");
      const log = async () => (await second.get("/alert-deliveries")).items;
      await expect.poll(log, { timeout: 45_000 }).toMatchObject([{ status: "delivered" }]);
      const [{ id: sent }] = await log();
      expect(hook.received.map(({ headers }) => headers["webhook-id"])).toEqual([sent, sent]);
    });
  });
});
