import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Marksheet } from "../../src/sdk/index.ts";
import { tablesWith } from "../privacy/support.ts";
import { startProxy } from "../sdk/support.ts";
import { otherProject, signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { cli, ROOT, scratchFolder } from "../support/cli.ts";
import { chromium } from "../support/needs.ts";
import { jsonLines } from "../support/read.ts";
import { chat } from "../support/records.ts";
import { startServer } from "../support/server.ts";
import { exported, scoresOfAnswers, valuesOf } from "./support.ts";

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const LOG = jsonLines(
  chat("a", [["One?", "First."]], { result: { resolved: true }, survey: { stars: 4 } }),
  chat("b", [["Two?", "Second."]], { result: { resolved: false }, survey: { stars: "many" } }),
);
const TABLE = "conversation_id,outcome,effort,user_id\nb,yes,3,u1\nlater,no,,u2\n";

test("the SDK sends scores together in the background, and reports each that is refused", async () => {
  const [api, proxy, errors] = [await otherProject(server), await startProxy(server.url), []];
  const marksheet = new Marksheet({ url: proxy.url, key: api.key, onError: ({ message }) => errors.push(message) });
  marksheet.score({ conversationId: "c", name: "outcome", value: false });
  marksheet.score({ conversationId: "c", name: "outcome", value: true });
  marksheet.score({ conversationId: "c", name: "csat", value: Number.NaN });
  const answerId = marksheet.recordTurn({ conversationId: "c", question: "Hi?", answer: "Yes.", scores: { tone: 2 } });
  marksheet.score({ answerId, name: "polite", value: true, reason: "Greets." });
  marksheet.score({ name: "lost", value: 1 });
  expect(await marksheet.flush()).toEqual({ sent: 4, pending: 0, failed: 2, dropped: 0 });
  expect(proxy.requests.filter(({ url }) => url.endsWith("/scores"))).toHaveLength(2);
  expect(await scoresOfAnswers(api)).toEqual([{ tone: 2, polite: true }]);
  expect(await api.get("/metrics/outcome")).toMatchObject({ count: 1, mean: 1 });

  marksheet.recordConversation({ ...chat("d", [["Hi?", "Yes."]]), scores: { tone: 1 } });
  await marksheet.flush();
  expect(errors).toEqual(
    [/needs a conversationId/, /csat of c was not stored/, /without one of its scores: "tone"/].map((each) =>
      expect.stringMatching(each),
    ),
  );
});

test("import takes fields and tables as scores, and says which", { tags: "full" }, async () => {
  const [api, cwd] = [await otherProject(server), scratchFolder()];
  writeFileSync(join(cwd, "log.jsonl"), LOG);
  writeFileSync(join(cwd, "outcomes.csv"), TABLE);
  const run = (...args) => cli(["import", ...args], { cwd, env: { ...server.env, MARKSHEET_KEY: api.key } });
  const first = await run("log.jsonl", "--score", "csat=survey.stars");
  expect(first.stdout).toContain("2 new, 0 changed, 0 unchanged. Took 2 outcomes from the field result.resolved.");
  expect([first.code, first.stderr]).toEqual([
    2,
    expect.stringContaining('Left a score out of 1 record. The score "csat"'),
  ]);

  const second = await run("outcomes.csv");
  expect(second).toMatchObject({ code: 0, stderr: "" });
  expect(second.stdout).toMatch(
    /^Columns taken as scores: outcome, effort\. Not taken: user_id\..* Stored 2 scores\. 1 score will wait/,
  );
  expect(JSON.parse((await run("log.jsonl", "--json")).stdout)).toMatchObject({
    unchanged: 2,
    scores: { outcomeFields: { "result.resolved": 2 } },
  });
  expect(Object.fromEntries((await exported(api)).map(({ id, scores }) => [id, valuesOf(scores)]))).toEqual({
    a: { outcome: true, csat: 4 },
    b: { outcome: true, effort: 3 },
  });
});

test("a reward that is a grade gives no outcomes, though its first records are ones and zeros", async () => {
  const api = await otherProject(server);
  const long = "word ".repeat(60_000);
  const input = jsonLines(...[1, 0, 1, 0.5].map((reward, index) => chat(`r${index}`, [[long, "Yes."]], { reward })));
  const { stdout } = await cli(["import", "-"], { input, env: { ...server.env, MARKSHEET_KEY: api.key } });
  expect(stdout).toContain("The field reward holds numbers other than 0 and 1, so it is a grade. No outcome was taken");
  expect((await api.post("/conversations", input)).scores).toMatchObject({
    outcomeFields: {},
    gradeFields: ["reward"],
  });
  expect((await api.get("/metrics/outcome")).count).toBe(0);
});

test("a grade sent one record at a time takes back the outcomes of its own agent and field", async () => {
  const api = await otherProject(server);
  const send = (id, more, query = "") => api.post(`/conversations${query}`, chat(id, [["One?", "Yes."]], more));
  const count = async () => (await api.get("/metrics/outcome")).count;
  await send("a", { reward: 1 });
  await send("b", { reward: 0 });
  await send("other-agent", { reward: 1, agent: "other" });
  await send("other-field", { resolved: true });
  await send("confirmed", { reward: 1 });
  await api.post("/scores", { conversationId: "confirmed", name: "outcome", value: true });
  expect(await count()).toBe(5);
  expect((await send("c", { reward: 0.5 })).scores.gradeFields).toEqual(["reward"]);
  expect(await count()).toBe(3);
  expect((await send("d", { reward: 1 })).scores).toMatchObject({ outcomeFields: {}, gradeFields: ["reward"] });
  await send("named", { reward: 1 }, "?score=outcome=reward");
  expect(await count()).toBe(4);
});

test("a score that has waited for 7 days is dropped with its reason", { tags: "full" }, async () => {
  const first = await startServer();
  await first.post("/scores", { conversationId: "a", name: "outcome", value: true, reason: "Long awaited." });
  await first.stop();
  const clock = {
    NODE_OPTIONS: `--require ${join(ROOT, "test/support/shifted-clock.cjs")}`,
    CLOCK_SHIFT_MS: "604900000",
  };
  const later = await startServer({ location: first.location, env: clock });
  try {
    await later.post("/conversations", chat("a", [["One?", "First."]]));
    expect((await later.get("/metrics/outcome")).count).toBe(0);
    await expect.poll(() => tablesWith(first.location, "Long awaited"), { timeout: 90_000, interval: 500 }).toEqual([]);
  } finally {
    await later.stop();
  }
});

describe.skipIf(!chromium)("in the browser", () => {
  test("scores are imported, wait, get a direction and are deleted", async () => {
    const page = await openPage(server, await signedInUser(server, "owner"), "/import");
    const send = async (name, text) => {
      await page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
      await page.getByRole("button", { name: "Import 1 file" }).click();
    };
    await page.getByRole("textbox", { name: "Scores" }).fill("csat=survey.stars");
    await send("log.jsonl", LOG);
    await page.getByText("Took 2 outcomes from the field result.resolved.").waitFor();
    await page.getByText(/Left a score out of 1 record/).waitFor();
    await page.getByRole("textbox", { name: "Scores" }).fill("");
    await send("outcomes.csv", TABLE);
    await page.getByText(/Stored 2 scores/).waitFor();
    await expectAccessible(page);

    await page.getByRole("link", { name: "See what waits" }).click();
    await page.getByRole("cell", { name: "Conversation later" }).waitFor();
    await page.getByLabel("Better for effort").selectOption("lower");
    await expect.poll(async () => (await server.get("/metrics/effort")).better).toBe("lower");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Delete csat" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await page.getByRole("link", { name: "csat" }).waitFor({ state: "detached" });
    await page.getByRole("link", { name: "Outcome" }).click();
    await page.getByText(/Not counted yet: 1 score/).waitFor();
  });
});
