import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addPrompt, isJudging, makeRegressionCase, runCheck } from "../prompts/support.ts";
import { rate } from "../suites/support.ts";
import { otherProject } from "../support/access.ts";
import { cli } from "../support/cli.ts";
import * as otlp from "../support/otlp.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { addProvider, startModel, verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { filesWith, tablesWith } from "./support.ts";

const MASKING = { emails: true, phones: true, cards: true, ibans: true, apiKeys: true, patterns: ["KD-\\d{6}"] };
const CARD = 4111111111111111;
const SECRETS = [
  "zq@example.com",
  "415-555-0123",
  `${CARD}`,
  "DE89370400440532013000",
  `sk-${"a1".repeat(12)}`,
  "KD-123456",
];
const SAID = `Mine:\n${SECRETS.join("\n")}`;

const record = (id) => ({
  id,
  agent: "shop",
  url: `https://example.com/?from=${SECRETS[0]}`,
  facts: { said: SAID, card: CARD },
  metadata: { title: SAID, card: CARD, copied: "a@b.co ".repeat(140) },
  messages: [
    { role: "system", content: SAID },
    user(SAID),
    ...toolUse("find", JSON.stringify({ said: SAID, card: CARD }), { sql: `select 1 where 2 = ${CARD}`, SAID }),
    assistant(SAID, {
      citations: [{ quote: SAID }],
      documents: [{ id: SECRETS[5], title: SAID, content: SAID }],
      guardrails: [{ name: "leak", triggered: true, reason: SAID }],
      prompt: { key: "system", variables: { SAID } },
    }),
    user("And who else?"),
    assistant("Write to invented@example.com."),
  ],
});

describe.for(STORES)("masking on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  let model;
  beforeAll(async () => {
    server = await startServer({ store });
    // As an agent, it gives every secret away.
    model = await startModel((call) =>
      isJudging(call) ? verdict(4) : call.system?.includes("Dimensions:") ? rate(call) : SAID,
    );
    await addProvider(server, model);
    await server.patch("/settings", { masking: MASKING });
  });
  afterAll(() => Promise.all([server.stop(), model.stop()]));

  test("no value reaches a table, a file or a judge, whichever way it comes", async () => {
    await server.post("/evaluators", { name: "Quality", samplePercent: 100 });
    const prompt = await addPrompt(server, "shop", "Be kind.", "Be brief.");
    await server.post("/conversations", record("sent"));
    await server.post("/conversations?import=true", record("imported"));
    await server.post("/conversations/sent/messages", [user(SAID), assistant(SAID), user(SAID)]);
    await makeRegressionCase(server, "sent:1");
    await server.put("/answers/sent:1/rating", { rating: "not_helpful", comment: SAID });
    await server.post("/conversations/sent/pipeline-results", { context: { score: 0.2, reason: SAID } });

    const attributes = otlp.chat([otlp.user(SAID)], otlp.says(SAID), { "session.id": "traced", card: CARD });
    const span = otlp.span(1, 1, undefined, attributes, { name: SAID, error: SAID });
    await otlp.post(server.url, { body: otlp.exportOf([span]) });
    const log = { traceId: otlp.traceId(2), spanId: span.spanId, timeUnixNano: `${span.start}000000` };
    const logRecords = [{ ...log, eventName: "gen_ai.user.message", body: { stringValue: `Logged ${SAID}` } }];
    await otlp.post(server.url, { path: "/v1/logs", body: { resourceLogs: [{ scopeLogs: [{ logRecords }] }] } });

    await runCheck(server, prompt, { model: "scripted" });
    const target = { kind: "openai", baseUrl: model.baseUrl, model: "agent" };
    const cases = [{ name: "asks", turns: [{ question: "Whose?", expected: "Mine.", regex: "zq@example" }] }];
    const suite = await server.post("/suites", { agent: "shop", target, cases });
    const run = await server.post(`/suites/${suite.id}/runs`);
    await expect.poll(async () => (await server.get(`/runs/${run.id}`)).status).toBe("done");
    expect(await server.get(`/runs/${run.id}`)).toMatchObject({ passed: 1 });

    const { question } = await server.get("/answers/traced:1");
    expect(question.replaceAll(/_\w+/g, "")).toBe("Mine:\nEMAIL\nPHONE\nCARD\nIBAN\nKEY\nMASKED");
    expect((await server.get("/answers/sent:1")).question).toBe(question);
    const placeholder = question.split("\n")[1];
    expect(await tablesWith(server.location, placeholder)).toEqual(
      // biome-ignore format: a list reads better in rows.
      ["check_pairs", "conversations", "ratings", "regression_set", "score_notes", "suite_results", "trace_parts", "turns"],
    );
    expect(await tablesWith(server.location, "Logged Mine")).toEqual(["trace_parts"]);
    expect(await tablesWith(server.location, ...SECRETS)).toEqual([]);
    const asked = model.calls.map((call) => call.text).join();
    expect(asked).toContain(placeholder);
    for (const secret of SECRETS) {
      expect(filesWith(server.location, secret)).toEqual([]);
      expect(asked).not.toContain(secret);
    }
  });

  test("sending a record again, or its export, changes nothing", async () => {
    await server.post("/conversations?import=true", record("twice"));
    const before = await server.get("/conversations/twice");
    await server.post("/conversations?import=true", record("twice"));
    const exported = await server.get("/exports/conversations");
    expect((await server.post("/conversations?import=true", exported)).rejected).toEqual([]);
    expect(await server.get("/conversations/twice")).toEqual(before);
  });

  test("scores are as without masking, and text from before it was on is masked for the judge", async () => {
    const other = await otherProject(server);
    await addProvider(other, model);
    await Promise.all([other, server].map((api) => api.post("/conversations?import=true", record("same"))));
    const scores = async (api) =>
      (await api.get("/conversations/same")).turns.map(({ rules, signals }) => [
        rules,
        signals.map(({ kind }) => kind),
      ]);
    expect(await scores(server)).toEqual(await scores(other));
    expect((await scores(server))[1][1]).toEqual(["unsupported_value"]);

    await other.patch("/settings", { masking: { emails: true } });
    model.calls.length = 0;
    await other.post("/evaluators/try", { name: "Quality", limit: 1 });
    expect(model.calls[0].text).toMatch(/Write to EMAIL_\w{12}\./);
    expect(model.calls[0].text).not.toContain((await server.get("/answers/same:2")).answer);
    await other.post("/conversations?import=true", record("same"));
    const resent = await other.get("/conversations/same");
    expect(resent.turns).toHaveLength(2);
    expect(JSON.stringify(resent)).not.toContain("@example.com");
  });

  test("marksheet erase finds a user by an id that looks like an address", async () => {
    const userId = "ann/lee@example.com";
    await server.post("/conversations?import=true", [
      chat("own", [["Hi", "Hello"]], { userId }),
      chat("a/b", [["Hi", "Hello"]]),
    ]);
    const labels = [{ "user.id": userId }, { metadata: JSON.stringify({ user_id: userId }) }];
    const spans = labels.map((more, n) =>
      otlp.span(5 + n, 1, undefined, otlp.chat([otlp.user("Hi")], otlp.says("Hello"), more)),
    );
    await otlp.post(server.url, { body: otlp.exportOf(spans) });
    const erase = (...args) => cli(["erase", ...args], { env: server.env });
    expect(JSON.parse((await erase("--user", userId, "--json")).stdout)).toMatchObject({
      conversations: 3,
      answers: 3,
    });
    expect(await tablesWith(server.location, userId)).toEqual([]);
    if (store !== STORES[0].store) return;
    const [gone, missing, unnamed] = await Promise.all([
      erase("--conversation", "a/b"),
      erase("--conversation", "x"),
      erase(),
    ]);
    expect(gone).toMatchObject({ code: 0, stdout: expect.stringContaining("Erased 1 conversation with 1 answer,") });
    expect(missing).toMatchObject({ code: 2, stderr: "error: There is no conversation x.\n" });
    expect(unnamed).toMatchObject({ code: 2, stderr: expect.stringContaining("--user") });
  });

  test.runIf(store === STORES[0].store)(
    "a pattern that takes too long is broken off, and the next text is masked",
    async () => {
      const project = await otherProject(server);
      await project.patch("/settings", { masking: { patterns: [String.raw`(?:[a-z]?){400}\d`] } });
      const { status, body } = await project.request("POST", "/conversations", chat("slow", [["ab".repeat(5e6), "A"]]));
      expect([status, body.error.message]).toEqual([413, expect.stringContaining("masking.patterns: ")]);
      await project.post("/conversations", chat("quick", [["Order abc1?", "Sent."]]));
      expect((await project.get("/answers")).items).toMatchObject([
        { question: expect.stringMatching(/^Order MASKED_/) },
      ]);
    },
  );

  test("a pattern that cannot be used is refused by its place", async () => {
    for (const pattern of ["(", "a*", "(?=a)b", "a{999}"]) {
      const { status, body } = await server.request("PATCH", "/settings", { masking: { patterns: ["ok", pattern] } });
      expect([status, body.error.message]).toEqual([400, expect.stringContaining("masking.patterns.1: ")]);
    }
    expect((await server.get("/settings")).masking).toEqual(MASKING);
  });
});
