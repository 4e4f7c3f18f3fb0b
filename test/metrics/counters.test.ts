// @module-tag full
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { onStore, runSql } from "../operations/support.ts";
import { answered, IDLE, projectOn } from "../otlp/support.ts";
import { otherProject } from "../support/access.ts";
import { ROOT } from "../support/cli.ts";
import { span } from "../support/otlp.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { ADMIN_KEY, STORES, startServer, storeLocation } from "../support/server.ts";

const FAILED = JSON.stringify({ error: "Not found" });
const run = (id, results, more) => ({
  id,
  messages: [
    user("Where is it?"),
    ...results.flatMap((result, index) => toolUse("track", result, { index }, `call-${index}`)),
    assistant(`I looked ${results.length} times.`, { id: `${id}-answer` }),
  ],
  ...more,
});

/** Answers, tool calls and tool errors. */
async function scrape({ url }, key = ADMIN_KEY) {
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).text();
  const counter = (name) => Number(new RegExp(`^marksheet_${name}_total\\{.*\\} (.*)$`, "m").exec(text)[1]);
  return ["answers", "tool_calls", "tool_errors"].map(counter);
}

describe.for(STORES)("on $store", ({ store, skip }) => {
  test.skipIf(skip)("Prometheus counters count what is new, and never fall", { timeout: 60_000 }, async () => {
    let server = await startServer({ store });
    const second = store === "postgres" ? await startServer({ location: server.location }) : undefined;
    onTestFinished(() => Promise.all([server.stop(), second?.stop()]));
    const expectCounters = async (counters) => {
      await server.settled();
      for (const each of [server, second ?? server]) expect(await scrape(each)).toEqual(counters);
    };
    await expectCounters([0, 0, 0]);

    const old = run("old", ["Lyon"], { startedAt: new Date(Date.now() - 90 * 86_400_000).toISOString() });
    const first = [run("a", [FAILED, FAILED, "Lyon"], { userId: "ann" }), old];
    await server.post("/conversations", first);
    await expectCounters([2, 4, 2]);
    await (second ?? server).post("/conversations", first);
    await expectCounters([2, 4, 2]);

    // What one conversation loses takes nothing from another in the same request.
    await server.post("/conversations", [run("a", ["Paris"], { userId: "ann" }), run("b", [FAILED])]);
    expect((await server.get("/answers/a:1")).answer).toBe("I looked 1 times.");
    await expectCounters([3, 5, 3]);

    await server.delete("/users/ann");
    await server.patch("/settings", { timeZone: "Asia/Tokyo" });
    await server.patch("/settings", { textRetentionDays: 30, scoreRetentionDays: 30 });
    await expectCounters([3, 5, 3]);
    expect((await server.get("/conversations")).items.map(({ id }) => id)).toEqual(["b"]);

    const other = await otherProject(server);
    await other.post("/conversations", [run("b", ["Lyon"])]);
    expect(await scrape(server, other.key)).toEqual([1, 1, 0]);

    await server.stop();
    server = await startServer({ location: server.location });
    const senders = [server, second ?? server];
    await Promise.all([0, 1, 2, 3].map((at) => senders[at % 2].post("/conversations", [run(`c${at}`, ["Lyon"])])));
    await expectCounters([7, 9, 3]);
  });
});

test("a traced turn that moves to a late session counts once", async () => {
  const server = await startServer({ env: IDLE });
  onTestFinished(() => server.stop());
  const project = await projectOn(server);
  await project.send(span(2, 2, 1, answered("Where?", "In Lyon.")));
  await project.idle();
  expect(await scrape(server, project.key)).toEqual([1, 0, 0]);
  await project.send(span(2, 1, 0, { "session.id": "s" }, { end: 100 }));
  expect([await project.ids(), await scrape(server, project.key)]).toEqual([["s"], [1, 0, 0]]);
});

test("counters go on from what a store of 0.1.0 had taken in", async () => {
  const location = await storeLocation();
  await onStore(location, ["restore", join(ROOT, "test/fixtures/stores/0.1.0.backup")]);
  const server = await startServer({ location, env: { MARKSHEET_SECRET_KEY: "" } });
  onTestFinished(() => server.stop());
  const rows = await runSql(
    location,
    `select tools from answers where "projectKey" = (select key from projects where id = 'default')`,
  );
  const uses = rows.flatMap(({ tools }) => JSON.parse(tools));
  const total = (column) => uses.reduce((sum, use) => sum + use[column], 0);
  expect(total(1)).toBeGreaterThan(0);
  expect(await scrape(server)).toEqual([rows.length, total(1), total(2)]);
});
