// @module-tag full
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { onStore, runSql } from "../operations/support.ts";
import { ROOT } from "../support/cli.ts";
import * as otlp from "../support/otlp.ts";
import { assistant, chat, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const DAY = 86_400_000;
const FAR = "2099-01-01T00:00:00Z";
const RECORDS = [
  chat("start", [["q", "a"]], { startedAt: FAR }),
  chat("answer", [["q", "a", { timestamp: FAR }]]),
  { id: "open", messages: [user("q"), assistant("a"), user("more", { timestamp: FAR })] },
  chat("private", [["q", "a", { timestamp: FAR }]], { source: "personal_chat", startedAt: FAR }),
];
const clock = (days) => ({
  NODE_OPTIONS: `--require ${join(ROOT, "test/support/shifted-clock.cjs")}`,
  CLOCK_SHIFT_MS: String(days * DAY),
});

describe.for(STORES)("a time far ahead, on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  async function start(options) {
    const api = await startServer({ store, ...options });
    onTestFinished(() => api.stop());
    return api;
  }
  const timesIn = async (api) => {
    const [conversations, answers] = [
      await api.get("/conversations?to=2100-01-01"),
      await api.get("/answers?to=2100-01-01"),
    ];
    return [...conversations.items.map((item) => item.startedAt), ...answers.items.map((item) => item.timestamp)];
  };
  const expectAllNow = (times, count) => {
    expect(times.map((time) => Math.abs(Date.parse(time) - Date.now()) < DAY / 24)).toEqual(Array(count).fill(true));
  };

  test("counts as its arrival on every way in, stays so, and expires", async () => {
    const api = await start();
    const sendAll = async () => {
      await api.post("/conversations", RECORDS);
      await api.post("/conversations?import=true", `session,time,question,answer\ntable,${FAR},q,a`);
      await api.post("/conversations/appended/messages", [
        user("q", { id: "q", timestamp: FAR }),
        assistant("a", { id: "a", timestamp: FAR }),
      ]);

      const span = otlp.span(1, 1, undefined, otlp.chat([otlp.user("q")], otlp.says("a")));
      const body = otlp.exportOf([{ ...span, start: Date.parse(FAR), end: Date.parse(FAR) }]);
      await otlp.post(api.url, { body });
    };
    await sendAll();
    const times = await timesIn(api);
    expectAllNow(times, 12);
    expect(await api.get("/overview?days=2")).toMatchObject({ answers: 7, conversations: 7 });
    await sendAll();
    expect(await timesIn(api)).toEqual(times);
    expect(await api.post("/conversations?import=true", RECORDS)).toMatchObject({ unchanged: 4 });
    const exported = await api.get("/exports/conversations");
    expect(exported).not.toContain(String(Date.parse(FAR)));
    expect(await api.post("/conversations?import=true", exported)).toMatchObject({ new: 0, conflicts: 0 });
    expect(await timesIn(api)).toEqual(times);
  });

  test("does not keep a conversation past retention, nor bring it back", async () => {
    const earlier = await start({ env: clock(-10) });
    await earlier.post("/conversations", RECORDS);
    await earlier.stop();
    const api = await start({ location: earlier.location });
    await api.patch("/settings", { textRetentionDays: 5 });
    await api.settled();
    expect(await timesIn(api)).toEqual([]);
    await api.post("/conversations", RECORDS);
    expect(await timesIn(api)).toEqual([]);
  });

  test("keeps its arrival when it is sent again after the time has come, and a few hours are no fault", async () => {
    const soon = new Date(Date.now() + DAY / 2).toISOString();
    const record = chat("early", [["q", "a", { timestamp: soon }]], { startedAt: soon });
    const earlier = await start({ env: clock(-10) });
    await earlier.post("/conversations", record);
    const times = await timesIn(earlier);
    expect(times).not.toContain(soon);
    await earlier.stop();
    const api = await start({ location: earlier.location });
    await api.post("/conversations", [record, { ...record, id: "on-time" }]);
    expect(await timesIn(api)).toEqual([soon, times[0], soon, times[1]]);
  });

  test("is mended in a store that took it as it came", async () => {
    // A server whose clock is in 2100 stores the rows as 0.1.0 did, but for their arrival.
    const earlier = await start({ env: clock(75 * 366) });
    const dated = RECORDS.map((record) => ({ startedAt: FAR, ...record }));
    await earlier.post("/conversations", [...dated, { ...dated[0], id: "erased" }]);
    await earlier.delete("/conversations/erased");
    await earlier.stop();
    await runSql(earlier.location, `update conversations set "receivedAt" = ${Date.now()}`);

    const api = await start({ location: earlier.location });
    await api.settled();
    const times = await timesIn(api);
    expectAllNow(times, 6);
    expect(await api.get("/overview?days=2")).toMatchObject({ answers: 5, conversations: 4 });
    expect(await api.post("/conversations?import=true", dated)).toMatchObject({ unchanged: 4 });
    expect((await onStore(api.location, ["doctor"])).result.problems).toEqual([]);
  });
});
