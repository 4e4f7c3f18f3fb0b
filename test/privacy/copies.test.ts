import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addPrompt, isJudging, makeRegressionCase, runCheck } from "../prompts/support.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { addProvider, startModel, verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { tablesWith } from "./support.ts";

const PLACEHOLDER = expect.stringMatching(/EMAIL_\w{12}/);
const EARLIER = "zqearlier@example.com";
const TYPED = "zqtyped@example.com";
/** A case's name ends in the middle of this address. */
const QUESTION = `${"Well, ".repeat(7)}I am ${EARLIER}`;

describe.for(STORES)("what is made after masking was switched on, on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  let model;
  beforeAll(async () => {
    server = await startServer({ store });
    model = await startModel((call) => (isJudging(call) ? verdict(4) : "Hello."));
    await addProvider(server, model);
    const turn = () => [
      user(QUESTION),
      ...toolUse("find", EARLIER, { email: EARLIER }),
      assistant(`Hello ${EARLIER}`, { prompt: { key: "system", variables: { to: EARLIER } } }),
    ];
    const chats = [1, 2, 3, 4].map((n) => ({
      ...{ id: `old-${n}`, agent: "shop", facts: { to: EARLIER } },
      messages: [...turn(), ...turn()],
    }));
    await server.post("/conversations", chats);
    await server.patch("/settings", { masking: { emails: true } });
    await server.post("/evaluators", { name: "Quality" });
  });
  afterAll(() => Promise.all([server.stop(), model.stop()]));

  async function expectNoNewCopy() {
    expect(await tablesWith(server.location, "zqearlier", "zqtyped")).toEqual(["conversations", "turns"]);
  }

  test("review notes and regression entries are masked", async () => {
    await makeRegressionCase(server, "old-1:2", `Write to ${TYPED}`);
    const [entry] = (await server.get("/regression-set")).items;
    expect(entry).toMatchObject({ note: PLACEHOLDER, question: PLACEHOLDER });
    await expectNoNewCopy();
    await server.patch(`/regression-set/${entry.id}`, { note: `Ask ${TYPED}`, base: { note: entry.note } });
    await server.put("/answers/old-2:1/rating", { rating: "not_helpful" });
    await server.settled();
    const ids = (await server.get("/reviews")).items.map(({ id }) => id);
    expect(await server.post("/reviews/decisions", { ids, decision: "reject", note: TYPED })).toMatchObject({
      decided: 1,
    });
    await expectNoNewCopy();
  });

  test("so are test cases made from earlier text, and notes typed into any", async () => {
    const made = await server.post("/cases", { conversationId: "old-3" });
    expect(made.turns[0]).toMatchObject({ question: PLACEHOLDER, expected: PLACEHOLDER });
    const cases = `/suites/${made.suiteId}/cases`;
    const turns = [{ question: "Who is desk@example.com?", note: TYPED, contains: "desk@example.com" }];
    const kept = [{ ...turns[0], note: PLACEHOLDER }];
    expect(await server.post(cases, { name: "Typed", turns })).toMatchObject({ turns: kept });
    expect(await server.patch(`${cases}/${made.id}`, { turns })).toMatchObject({ turns: kept });
    await server.post("/suites", { agent: "desk", cases: [{ name: "Given", turns }] });
    await expectNoNewCopy();
  });

  test("so are prompt checks and the notes on prompts", async () => {
    const prompt = await addPrompt(server, "shop", "Be kind.");
    await server.post(`${prompt}/versions`, { text: "Be very kind.", note: `Asked for by ${TYPED}` });
    await runCheck(server, prompt);
    await server.settled();
    expect(await tablesWith(server.location, "I am EMAIL_")).toContain("check_pairs");
    await expectNoNewCopy();
  });

  test("so are uploaded runs", async () => {
    const measure = { value: null, baseline: null, deviation: null };
    const ratings = [{ dimension: "Tone", score: 1, reason: TYPED }];
    const result = {
      ...{ name: "One", verdict: "failed", passed: false, score: 1, error: null, thresholds: [] },
      ...{ repeats: 1, passRate: 0, flaky: false, medianTimeMs: 1 },
      assertions: [{ kind: "contains", turn: 1, passed: false, finding: TYPED }],
      turns: [{ question: "Hi", expected: null, answer: TYPED, tools: [], ratings, tokens: measure, time: measure }],
    };
    const { defaultThreshold, dimensions, performance } = await server.post("/cases", { conversationId: "old-4" });
    const one = { name: "One", defaultThreshold, dimensions, performance, turns: [{ question: "Hi", note: TYPED }] };
    const suite = { name: "Uploaded", agent: "shop", cases: [one] };
    await server.post("/runs", { suite, startedAt: new Date().toISOString(), results: [result] });
    expect(await tablesWith(server.location, '\\"answer\\":\\"EMAIL_')).toContain("suite_results");
    await expectNoNewCopy();
  });
});
