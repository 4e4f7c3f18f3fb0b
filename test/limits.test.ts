import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { LIMITS } from "../src/core/limits.ts";
import { runSql } from "./operations/support.ts";
import { otherProject } from "./support/access.ts";
import * as otlp from "./support/otlp.ts";
import { assistant, chat, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

const ASKED = [["Hi", "Hello"]];
/** For each kind of name, a record that has `name` as one. */
const NAMING = {
  agent: (id, agent) => chat(id, [["Hi", "Hello", { agent }]]),
  environment: (id, environment) => chat(id, ASKED, { environment }),
  channel: (id, channel) => chat(id, ASKED, { channel }),
  model: (id, model) => chat(id, [["Hi", "Hello", { model }]]),
  skill: (id, name) => chat(id, [["Hi", "Hello", { skill: { name } }]]),
  prompt: (id, key) => chat(id, [["Hi", "Hello", { prompt: { key } }]]),
  tool: (id, name) => ({ id, messages: [user("Hi"), ...toolUse(name, "fine"), assistant("Hello")] }),
  "metadata.tier": (id, tier) => chat(id, ASKED, { metadata: { tier } }),
};

describe.for(STORES)("limits on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  beforeAll(async () => {
    server = await startServer({ store });
    await server.patch("/settings", { metadataKeys: ["tier"] });
    await server.post("/conversations", chat("first", ASKED));
  });
  afterAll(() => server.stop());

  test.each(Object.entries(NAMING))("one %s too many is refused, and costs no other record", async (kind, named) => {
    const limit = ["channel", "prompt"].includes(kind) ? LIMITS.distinctGeneratedNames : LIMITS.distinctNames;
    await runSql(
      server.location,
      `with recursive seen(n) as (
         select count(*) + 1 from names where kind = '${kind}' union all select n + 1 from seen where n < ${limit - 1})
       insert into names select key, '${kind}', 'old-' || n, 0 from seen, projects`,
    );
    const records = ["last", "extra", "last", "old-9"].map((name, index) => named(`${kind}-${index}`, name));
    const reason = expect.stringContaining(`${kind}: a project has at most ${limit} different ones, and "extra"`);
    expect(await server.post("/conversations", records)).toMatchObject({
      conversations: 3,
      rejected: [{ id: `${kind}-1`, reason }],
    });
    const appended = await server.request("POST", "/conversations/first/messages", named("first", "extra"));
    expect(appended).toMatchObject({ status: 413, body: { error: { message: reason } } });
  });

  test("a trace with a name too many is counted, and another project has room of its own", async () => {
    const attributes = otlp.chat([otlp.user("Hi")], otlp.says("Hello"), { "gen_ai.request.model": "extra" });
    await otlp.post(server.url, { body: otlp.exportOf([otlp.span(1, 1, undefined, attributes)]) });
    expect((await server.get("/connect")).dropped).toMatchObject([{ reason: "over_limit", count: 1 }]);
    const other = await otherProject(server);
    expect(await other.post("/conversations", NAMING.model("a", "extra"))).toMatchObject({ conversations: 1 });
  });

  test.runIf(store === STORES[0].store)("a turn cannot be appended to past its size", async () => {
    const half = toolUse("last", "x ".repeat(LIMITS.turnCharacters / 4));
    await server.post("/conversations/big/messages", [user("Dump it"), ...half]);
    const { status, body } = await server.request("POST", "/conversations/big/messages", half);
    expect([status, body.error.message]).toEqual([413, expect.stringContaining("a turn has at most")]);
    expect(await server.post("/conversations/big/messages", assistant("Done."))).toMatchObject({ answerId: "big:1" });
  });
});
