import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runSql } from "../operations/support.ts";
import { otherProject } from "../support/access.ts";
import { cli, scratchFolder } from "../support/cli.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=512" };
const MIB = 2 ** 20;

describe.for(STORES)("what is exported reads back whole, on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let api;
  beforeAll(async () => {
    api = await startServer({ store, env: SMALL_HEAP });
  });
  afterAll(() => api.stop());
  const exportOf = (client, agent) => client.get(`/exports/conversations?agent=${agent}`);

  test("ratings keep their comments, raters and times, and obey masking and erasure", async () => {
    const pairs = [
      ["q1", "a1"],
      ["q2", "a2", { rating: "helpful" }],
    ];
    await api.post("/conversations", [
      chat("chat", pairs, { agent: "rated", userId: "al" }),
      chat("rca", pairs.slice(0, 1), { agent: "rated", source: "incident_rca" }),
    ]);
    await api.put("/answers/chat:1/rating", { rating: "not_helpful", comment: "Write to al@example.com" });
    await api.delete("/answers/chat:2/rating");
    await api.put("/answers/rca:1/rating", { rating: "not_helpful", userId: "bo", comment: "Wrong host" });
    await api.put("/answers/rca:1/rating", { rating: "helpful", userId: "cy" });
    const exported = await exportOf(api, "rated");
    const ratingsIn = async (client) => {
      const answers = await Promise.all(["chat:1", "chat:2", "rca:1"].map((id) => client.get(`/answers/${id}`)));
      return answers.map(({ rating, ratings, score }) => ({ rating, ratings, score }));
    };

    const other = await otherProject(api);
    await other.post("/conversations?import=true", exported);
    expect(await ratingsIn(other)).toEqual(await ratingsIn(api));
    expect((await ratingsIn(other))[2].ratings).toMatchObject([
      { userId: "bo", comment: "Wrong host" },
      { userId: "cy" },
    ]);
    for (const client of [api, other]) {
      expect(await client.post("/conversations?import=true", exported)).toMatchObject({ unchanged: 2 });
    }

    await other.put("/answers/rca:1/rating", { rating: "helpful", userId: "bo" });
    await other.post("/conversations?import=true", exported);
    expect((await other.get("/answers/rca:1")).rating).toBe("helpful");
    expect(JSON.stringify(await runSql(api.location, "select messages from turns"))).not.toMatch(/Wrong host|"bo/);

    const masked = await otherProject(api);
    await masked.patch("/settings", { masking: { emails: true } });
    await masked.post("/conversations?import=true", exported);
    expect((await masked.get("/answers/chat:1")).ratings[0].comment).toMatch(/^Write to [^@]+$/);
  });

  test("so does metadata that grew past the limit of one record", async () => {
    for (const prefix of ["a", "b", "c"]) {
      const metadata = Object.fromEntries(Array.from({ length: 90 }, (_, n) => [prefix + n, n]));
      await api.post("/conversations", chat("wide", [["q", "a"]], { agent: "wide", metadata }));
    }
    const other = await otherProject(api);
    const input = await exportOf(api, "wide");
    const { stdout } = await cli(["import", "-", "--json"], { input, env: { ...api.env, MARKSHEET_KEY: other.key } });
    expect(JSON.parse(stdout)).toMatchObject({ conversations: 1, answers: 1, new: 1, rejectedCount: 0 });
    expect(await other.get("/conversations/wide")).toEqual(await api.get("/conversations/wide"));
  });

  test("a conversation past 32 MiB comes in parts, which import and score join", {
    tags: "full",
    timeout: 600_000,
  }, async () => {
    const step = (n) => toolUse("read", `${n} größe\n`.repeat(MIB), {}, `call-${n}`);
    await api.post("/conversations/long/messages", {
      agent: "long",
      messages: [{ role: "system", content: "Code." }],
    });
    for (const n of [1, 3, 5, 7]) {
      for (const messages of [[user(`Task ${n}`), ...step(n)], step(n + 1), [assistant(`Done ${n}`)]]) {
        await api.post("/conversations/long/messages", messages);
      }
    }
    await api.put("/answers/long:4/rating", { rating: "not_helpful", comment: "Slow" });
    const file = join(scratchFolder(), "long.jsonl");
    const run = (args, key = api.env.MARKSHEET_KEY) =>
      cli(args, { env: { ...api.env, ...SMALL_HEAP, MARKSHEET_KEY: key } });
    await run(["export", "--agent", "long", "-o", file]);
    const exported = readFileSync(file);
    expect(exported.length).toBeGreaterThan(80 * MIB);
    expect(JSON.parse((await run(["score", file, "--json"])).stdout)).toMatchObject({ answers: 4, toolCalls: 8 });

    const other = await otherProject(api);
    const imported = async (...flags) =>
      JSON.parse((await run(["import", file, "--json", ...flags], other.key)).stdout);
    expect(await imported()).toMatchObject({ conversations: 1, answers: 4, new: 1, rejectedCount: 0 });
    expect(await imported()).toMatchObject({ conversations: 1, unchanged: 1 });
    const recordsIn = (text) =>
      text
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
    expect(isDeepStrictEqual(recordsIn(await exportOf(other, "long")), recordsIn(exported.toString()))).toBe(true);

    expect(await imported("--agent", "second")).toMatchObject({ conversations: 0, conflicts: 1, rejectedCount: 1 });
    expect(await imported("--agent", "second", "--keep-both")).toMatchObject({ new: 1, keptBoth: 1 });
    expect((await other.get("/conversations?agent=second")).items).toMatchObject([{ answers: 4 }]);

    writeFileSync(file, exported.subarray(0, exported.indexOf("\n") + 1));
    expect(await run(["score", file])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("rest of its parts"),
    });
  });

  test("a part is refused without those before it", async () => {
    const { body } = await api.request("POST", "/conversations", {
      part: { from: 2, more: false },
      ...chat("lost", [["q", "a"]]),
    });
    expect(body.error.message).toContain("earlier parts");
  });

  test("100 runs of 5.6 MB are exported, and met by small updates, within a heap of 512 MB", {
    tags: "full",
    timeout: 600_000,
  }, async () => {
    const output = "a line of a build log ✓\n".repeat(215_000);
    const ids = Array.from({ length: 100 }, (_, n) => `run-${n}`);
    for (const id of ids) {
      await api.post("/conversations", {
        id,
        agent: "runs",
        messages: [user("Build"), ...toolUse("sh", output), assistant("Done.")],
      });
    }
    const file = join(scratchFolder(), "runs.jsonl");
    const env = { ...api.env, ...SMALL_HEAP };
    expect(await cli(["export", "--agent", "runs", "-o", file], { env })).toMatchObject({ code: 0 });
    expect(JSON.parse((await cli(["score", file, "--json"], { env })).stdout)).toMatchObject({ answers: 100 });
    const ends = ids.map((id) => ({ id, ended: true, messages: [] }));
    expect(await api.post("/conversations", ends)).toMatchObject({ conversations: 100 });
  });
});
