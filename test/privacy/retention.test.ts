import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject } from "../support/access.ts";
import { assistant, chat, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { expectSoundStore, select, tablesWith } from "./support.ts";

const DAY_MS = 86_400_000;
const day = (ago) => new Date(Date.now() - ago * DAY_MS).toISOString().slice(0, 10);
const at = (ago, time = "12:00") => `${day(ago)}T${time}:00Z`;
const turn = (text, ago) => [text, `Answer to ${text}`, ago === undefined ? {} : { timestamp: at(ago) }];

describe.for(STORES)("retention on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  beforeAll(async () => {
    server = await startServer({ store });
  });
  afterAll(() => server.stop());

  async function project(records) {
    const api = await otherProject(server);
    await api.post("/conversations", records);
    const figures = async (from = 60, to = 0) => {
      const { conversations, answers, score } = await api.get(`/overview?from=${day(from)}&to=${day(to)}`);
      return { conversations, answers, score };
    };
    const change = async (settings) => {
      await api.patch("/settings", settings);
      await api.settled();
    };
    const ids = async () => (await api.get("/conversations")).items.map(({ id }) => id).sort();
    return { api, figures, change, ids };
  }
  const scoreRows = async (agent) =>
    Number((await select(server.location, `select count(*) as count from answers where agent = '${agent}'`))[0].count);

  test("text expires in slices, and sending it again neither doubles it nor brings it back", async () => {
    const old = Array.from({ length: 450 }, (_, n) =>
      chat(`old-${n}`, [turn("old-text")], { agent: "a", startedAt: at(40) }),
    );
    old.push({ id: "unanswered", startedAt: at(40), messages: [user("old-text")] });
    const { api, figures, change, ids } = await project([...old, chat("new", [turn("new")], { startedAt: at(5) })]);
    const before = await figures();
    expect(before).toMatchObject({ conversations: 452, answers: 451 });
    await change({ textRetentionDays: 30 });
    expect([await ids(), await figures(), await scoreRows("a")]).toEqual([["new"], before, 450]);

    await change({ textRetentionDays: 0 });
    expect(await api.post("/conversations", old)).toMatchObject({ conversations: 451, rejected: [] });
    expect([await ids(), await figures()]).toEqual([["new"], before]);
    expect(await tablesWith(server.location, "old-")).toEqual([]);
  });

  test.for([
    ["place", (text) => [user(text), assistant("Yes")]],
    ["time", (text, ago) => [user(text), assistant("Yes", { timestamp: at(ago) })]],
    ["id", (text) => [user(text, { id: text }), assistant("Yes")]],
  ])("an expired conversation goes on with its new turns, known by %s", async ([, pair]) => {
    const record = (...more) => ({
      id: "c",
      startedAt: at(40),
      messages: [pair("one", 40), pair("two", 39), ...more].flat(),
    });
    const { api, figures, change } = await project(record());
    await change({ textRetentionDays: 30 });
    for (const _ of [1, 2]) await api.post("/conversations", record(pair("three", 1)));
    await change({ textRetentionDays: 30 });
    expect((await api.get("/answers")).items.map(({ question }) => question)).toEqual(["three"]);
    expect(await figures(60, 30)).toMatchObject({ conversations: 1, answers: 2 });
    expect(await figures(29)).toMatchObject({ conversations: 1, answers: 1 });
  });

  test("sealed days outlast a re-import, a raised setting, a new time zone and a repair", async () => {
    const records = [
      chat("gone", [turn("gone")], { agent: "b", startedAt: at(40) }),
      chat("late", [turn("late")], { agent: "b", startedAt: at(31, "23:00") }),
      chat("early", [turn("early")], { agent: "b", startedAt: at(30, "01:00") }),
      chat("long", [turn("first", 35), turn("second", 10)], { agent: "b", startedAt: at(35) }),
    ];
    const { api, figures, change, ids } = await project(records);
    await api.post("/conversations/gone/pipeline-results", { context: { score: 0.2 } });
    const [all, sealed] = [await figures(), await figures(60, 31)];
    expect(sealed).toMatchObject({ conversations: 3, answers: 3 });
    await change({ scoreRetentionDays: 30 });
    expect([await ids(), await scoreRows("b")]).toEqual([["early", "long"], 3]);
    expect(await select(server.location, "select * from scored_conversations")).toEqual([]);
    expect(await select(server.location, "select * from scores where target = 'conversation'")).toEqual([]);

    await change({ scoreRetentionDays: 0 });
    for (const timeZone of ["UTC", "Asia/Tokyo", "America/Los_Angeles"]) {
      await change({ timeZone });
      const { rejected } = await api.post("/conversations", records);
      expect(rejected.map(({ id }) => id)).toEqual(["gone", "late"]);
      expect(rejected[0].reason).toContain(`the days before ${day(30)} are past scoreRetentionDays`);
      expect([await figures(), await figures(60, 31)]).toEqual([all, sealed]);
    }
    await api.post("/conversations", { ...records[0], ...chat("gone", [turn("gone"), turn("back", 2)]) });
    expect(await figures(60, 31)).toEqual(sealed);
    expect((await figures()).answers).toBe(all.answers + 1);
    await expectSoundStore(server.location);
  });
});
