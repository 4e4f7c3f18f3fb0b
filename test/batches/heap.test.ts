import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { longRun } from "../../bench/lib/long-runs.mjs";
import { cli, scratchFolder } from "../support/cli.ts";
import { user } from "../support/records.ts";
import { STORES, startServer, storeLocation, storeVariables } from "../support/server.ts";

/** The runs take more than this heap, as their text needs two bytes a character. */
const env = { NODE_OPTIONS: "--max-old-space-size=100" };
const RUNS = 40;
const RUN_BYTES = 2_000_000;
const startedAt = new Date(Date.now() - 5 * 86_400_000).toISOString();

async function command(location, ...args) {
  const { code, stdout, stderr } = await cli([...args, "--data", location.data, "--json"], {
    env: { ...storeVariables(location), MARKSHEET_SECRET_KEY: "", ...env },
  });
  expect(code, stderr.slice(0, 500)).toBe(0);
  return JSON.parse(stdout);
}

describe.for(STORES)("long runs in a small heap on $store", { tags: "full", timeout: 240_000 }, ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  beforeAll(async () => {
    server = await startServer({ store, env: { ...env, MARKSHEET_SECRET_KEY: "" } });
    for (let number = 0; number < RUNS; number++) {
      await server.post("/conversations", longRun(number, RUN_BYTES, { startedAt, metadata: { tier: "gold" } }));
    }
  }, 240_000);
  afterAll(() => server.stop());

  const finishes = async () => {
    await server.settled();
    expect(await server.get("/work")).toMatchObject({ failed: 0 });
  };

  test("are copied to the other store", async () => {
    const file = join(scratchFolder(), "store.backup");
    expect(await command(server.location, "backup", file)).toMatchObject({ answers: RUNS });
    const other = await storeLocation(STORES.find((each) => each.store !== store && !each.skip)?.store);
    expect(await command(other, "restore", file)).toMatchObject({ answers: RUNS });
    expect(await command(other, "doctor")).toMatchObject({ ok: true });
  });

  test("are all refiled, and rescored", async () => {
    await server.patch("/settings", { timeZone: "Asia/Tokyo", metadataKeys: ["tier"] });
    await finishes();
    expect(await server.get("/overview?metadata[tier]=gold")).toMatchObject({ answers: RUNS });
    await server.post("/rescore", {});
    await finishes();
  });

  test("all take a small change in one request", async () => {
    const changes = Array.from({ length: RUNS }, (_, number) => ({
      ...{ id: `run-${number}`, ended: true, channel: "terminal" },
      messages: [user(`Mend the failing test in package ${number}.`)],
    }));
    expect(await server.post("/conversations", changes)).toMatchObject({ conversations: RUNS, rejected: [] });
  });

  test("are all accepted into the regression set, and listed there", async () => {
    for (let number = 0; number < RUNS; number++) {
      await server.put(`/answers/run-${number}:1/rating`, { rating: "not_helpful" });
    }
    const decided = await server.post("/reviews/decisions", { filter: {}, decision: "accept" });
    expect(decided).toMatchObject({ decided: RUNS });
    expect((await server.get("/regression-set?limit=200")).items).toHaveLength(RUNS);
  });

  test("are erased, and expire, when they were never answered", async () => {
    const question = "│".padEnd(RUN_BYTES, "Why? ");
    for (let number = 0; number < 2 * RUNS; number++) {
      const about = { id: `asked-${number}`, startedAt, userId: number % 2 ? "odd" : "even" };
      await server.post("/conversations", { ...about, messages: [user(question)] });
    }
    expect(await server.delete("/users/odd")).toMatchObject({ conversations: RUNS });
    await server.patch("/settings", { textRetentionDays: 2 });
    await finishes();
    expect((await server.get("/conversations")).items).toEqual([]);
  });
});
