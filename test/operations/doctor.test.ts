import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STORES, startServer } from "../support/server.ts";
import { conversation, OVERVIEW, onStore, runSql } from "./support.ts";

/** One conversation of several clusters, which runs over a midnight. */
function overnight() {
  const record = conversation(9001, 130);
  const start = Date.parse("2026-05-02T20:00:00Z");
  record.messages = record.messages.map((message, index) => ({
    ...message,
    timestamp: new Date(start + index * 60_000).toISOString(),
  }));
  return record;
}

for (const { store, skip } of STORES) {
  test.skipIf(skip)(
    `on ${store}, doctor finds wrong rollups, and two at once mend them beside live ingest`,
    { tags: "full" },
    async () => {
      const server = await startServer({ store });
      const { location } = server;
      await server.patch("/settings", { metadataKeys: ["intent"], timeZone: "Europe/Berlin" });
      await server.post("/conversations", {
        conversations: [overnight(), ...Array.from({ length: 900 }, (_, n) => conversation(n))],
      });
      const right = await server.get(OVERVIEW);
      expect(await onStore(location, ["doctor"])).toMatchObject({
        code: 0,
        result: { ok: true, daysRecounted: 3, problems: [] },
      });

      await runSql(
        location,
        `update daily_scores set "rulesSum" = "rulesSum" + 1 where day = '2026-05-01';
       update daily_builtins set day = '2026-05-04' where day = '2026-05-03'`,
      );
      const { code, result } = await onStore(location, ["doctor"]);
      expect([code, ...result.problems.map(({ day }) => day)]).toEqual([1, "2026-05-01", "2026-05-03", "2026-05-04"]);

      let sent = 0;
      let sending = true;
      const load = (async () => {
        while (sending) await server.post("/conversations", conversation(1000 + 2 * sent++));
      })();
      const repairs = await Promise.all([1, 2].map(() => onStore(location, ["doctor", "--repair"])));
      sending = false;
      await load;
      expect(repairs.map((run) => run.code)).toEqual([0, 0]);
      expect(repairs.flatMap((run) => run.result.problems)).toContainEqual(expect.objectContaining({ repaired: true }));
      expect((await onStore(location, ["doctor"])).result.problems).toEqual([]);
      expect(await server.get(OVERVIEW)).toMatchObject({
        answers: right.answers + 2 * sent,
        conversations: 901 + sent,
      });

      await runSql(location, "delete from answers where number = 130");
      const lost = await onStore(location, ["doctor", "--repair"]);
      expect(lost.code).toBe(1);
      expect(lost.result.problems[0].message).toBe("Rows of the table turns that belong to no answer: 1.");
      await server.stop();
    },
  );
}

test("doctor reports a damaged file, and a folder without a store", async () => {
  const server = await startServer();
  await server.post("/conversations", { conversations: Array.from({ length: 200 }, (_, n) => conversation(n)) });
  await server.stop();
  const path = join(server.location.data, "marksheet.db");
  const file = openSync(path, "r+");
  writeSync(file, Buffer.alloc(65_536, 7), 0, 65_536, statSync(path).size - 65_536);
  closeSync(file);
  const { code, result } = await onStore(server.location, ["doctor", "--repair"]);
  expect([code, result.ok, result.problems[0].check]).toEqual([1, false, "integrity"]);
  expect(await onStore({ data: join(server.location.data, "typo") }, ["doctor"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There is no store"),
  });
});
