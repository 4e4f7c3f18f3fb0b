// @module-tag full
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");

describe.for(STORES)("importing over what is stored, on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let api;
  beforeAll(async () => {
    api = await startServer({ store });
  });
  afterAll(() => api.stop());
  const run = (input, ...flags) => cli(["import", "-", ...flags], { input, env: api.env });
  const send = async (records, query = "") => {
    const { body } = await api.request("POST", `/conversations?import=true${query}`, records);
    return body.error ?? body;
  };
  const answersOf = async (id) => (await api.get(`/conversations/${id}`)).turns.map((turn) => turn.answer);
  const answersBy = async (agent) => (await api.get(`/answers?agent=${agent}`)).items.map((item) => item.answer).sort();

  test("the same row ids under another agent are refused, and the flags are named", async () => {
    const table = (answer) => `id,question,answer\nq-1,Capital?,${answer}\nq-2,Sum?,Four\n`;
    await run(table("Paris"), "--agent", "first");
    const refused = await run(table("Lyon"), "--agent", "second");
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/--keep-both.*--replace/s) });
    expect([await answersBy("first"), await answersBy("second")]).toEqual([["Four", "Paris"], []]);

    const kept = await run(table("Lyon"), "--agent", "second", "--keep-both", "--json");
    expect(JSON.parse(kept.stdout)).toMatchObject({ new: 2, keptBoth: 2, conflicts: 0 });
    const again = await run(table("Lyon"), "--agent", "second");
    expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining("0 new, 0 changed, 2 unchanged") });
    expect([await answersBy("first"), await answersBy("second")]).toEqual([
      ["Four", "Paris"],
      ["Four", "Lyon"],
    ]);
  });

  test("session numbers that restart are not merged, with or without times", async () => {
    for (const time of [() => "", (day) => `2026-03-0${day} 10:00`]) {
      const session = time(1) ? 2 : 1;
      const table = (day, ...questions) =>
        ["session,time,question,answer", ...questions.map((q) => `${session},${time(day)},${q},On ${q}`)].join("\n");
      await send(table(1, "hi", "parcel"));
      expect(await send(table(2, "hi", "refund"))).toMatchObject({ conflicts: 1 });
      const { copies } = await send(table(2, "hi", "refund"), "&onConflict=keep_both");
      expect(await send(table(2, "hi", "refund", "thanks"))).toMatchObject({ changed: 1, new: 0 });
      expect(await answersOf(session)).toEqual(["On hi", "On parcel"]);
      expect(await answersOf(copies[0].storedAs)).toEqual(["On hi", "On refund", "On thanks"]);
    }
  });

  test("a session goes on across files where its id is unique, or with merge", async () => {
    const day = (id, number) => chat(id, [[`q${number}`, `a${number}`, { timestamp: `2026-03-0${number}` }]]);
    const uuid = "0b6f1c1e-58d4-4b0a-9d3e-6a1f0c2b7e55";
    await send([day(uuid, 1), day("s-7", 1)]);
    expect(await send([day(uuid, 2), day("s-7", 2)])).toMatchObject({
      changed: 1,
      rejected: [{ id: "s-7", line: 1, conflict: "unrelated" }],
    });
    await send(day("s-7", 2), "&onConflict=merge");
    for (const id of [uuid, "s-7"]) expect(await answersOf(id)).toEqual(["a1", "a2"]);
  });

  test("what only adds to a conversation is reported and needs no flag", async () => {
    const midTurn = { id: "open", messages: [user("Where?"), ...toolUse("track", "Lyon")] };
    const first = [chat("same", [["q", "a"]]), chat("rated", [["q", "a"]]), midTurn];
    expect(await send(first)).toMatchObject({ new: 3, changed: 0, unchanged: 0 });
    const second = [
      first[0],
      chat("rated", [["q", "a", { rating: "helpful" }]]),
      { ...midTurn, messages: [...midTurn.messages, assistant("In Lyon.")] },
      chat("fresh", [["q", "a"]]),
    ];
    expect(await send(second)).toMatchObject({ new: 1, changed: 2, unchanged: 1, conflicts: 0 });
    expect(await send([...second, midTurn])).toMatchObject({ new: 0, changed: 0, unchanged: 5 });
  });

  test.each([
    ["an answer", { messages: [user("q"), assistant("b")] }, "text"],
    ["the system prompt", { system: "Be rude." }, "text"],
    ["the open question", { messages: [user("q"), assistant("a"), user("other")] }, "text"],
    ["the environment", { environment: "staging" }, "environment"],
    ["the user", { userId: "bo" }, "user"],
  ])("a copy that changes %s is asked about", async (id, change, conflict) => {
    const stored = { id, system: "Be kind.", userId: "al", messages: [user("q"), assistant("a"), user("open")] };
    await send(stored);
    const before = await api.get(`/conversations/${id}`);
    expect(await send({ ...stored, ...change })).toMatchObject({ rejected: [{ id, conflict }] });
    expect(await api.get(`/conversations/${id}`)).toEqual(before);
    expect(await send({ ...stored, ...change }, "&onConflict=replace")).toMatchObject({ changed: 1 });
    expect(await send({ ...stored, ...change })).toMatchObject({ unchanged: 1 });
  });

  test("replace keeps the rating of an edited answer, and nothing of another chat", async () => {
    const pairs = ["a", "b", "c"].map((text) => [`${text}?`, text, { rating: "not_helpful" }]);
    await send([chat("edited", pairs), chat("other", pairs, { userId: "al", agent: "gone" })]);
    const input = lines([chat("edited", [["a?", "A"]]), chat("other", [["x?", "x"]], { agent: "here" })]);
    expect((await run(input, "--replace")).stdout).toContain("0 new, 2 changed, 0 unchanged");
    expect((await api.get("/conversations/edited")).turns).toMatchObject([
      { answer: "A", rating: "not_helpful" },
      { answer: "b" },
      { answer: "c" },
    ]);
    expect(await api.get("/conversations/other")).toMatchObject({
      userId: null,
      turns: [{ id: "other:1", answer: "x", rating: null }],
    });
    expect(await api.get("/overview?agent=gone")).toMatchObject({ answers: 0, conversations: 0 });
  });

  test("a live sender still edits and hands over, but replaces no other agent's answer", async () => {
    const live = (agent, ...answers) => {
      const pairs = answers.map((answer, index) => [`q${index}`, answer]);
      return api.request("POST", "/conversations", chat("live", pairs, { agent }));
    };
    await live("triage", "a");
    expect((await live("triage", "edited")).body).toEqual({ conversations: 1, answers: 1, rejected: [] });
    expect((await live("billing", "edited", "b")).status).toBe(200);
    expect((await live("stranger", "x")).body.error.rejected).toMatchObject([{ conflict: "agent" }]);
    const forced = await api.request("POST", "/conversations?agent=stranger", chat("live", [["q0", "edited"]]));
    expect(forced.status).toBe(400);
    expect(await answersOf("live")).toEqual(["edited", "b"]);
  });

  test("a chat of 1,100 turns without ids keeps its ratings when its oldest turn is trimmed", async () => {
    const pairs = Array.from({ length: 1101 }, (_, n) => [`q${n + 1}`, `a${n + 1}`]);
    await api.post("/conversations", chat("long", pairs.slice(0, -1)));
    await api.put("/answers/long:500/rating", { rating: "not_helpful" });
    await api.post("/conversations", chat("long", pairs.slice(1)));
    expect(await api.get("/answers/long:500")).toMatchObject({ answer: "a500", rating: "not_helpful" });
    expect(await answersOf("long")).toEqual(pairs.map(([, answer]) => answer));
    expect(await send(chat("long", pairs.slice(600)))).toMatchObject({ unchanged: 1 });
  });

  test("identical records without an id all count, once", async () => {
    const failed = chat(undefined, [["Hi", "", { status: "failed" }]], { agent: "idless" });
    const others = Array.from({ length: 10 }, (_, n) => chat(undefined, [["Hi", `Hello ${n}`]], { agent: "idless" }));
    const file = join(scratchFolder(), "log.jsonl");
    writeFileSync(file, lines([...Array(90).fill(failed), ...others]));
    const scored = JSON.parse((await cli(["score", file, "--json"])).stdout);
    expect(scored).toMatchObject({ answers: 100, rulesMean: 10 });
    // As 0.1.0 left it: one of the ninety.
    await send(lines([failed, ...others]));
    const imported = async () => JSON.parse((await cli(["import", file, "--json"], { env: api.env })).stdout);
    expect(await imported()).toMatchObject({ new: 89, unchanged: 11 });
    expect(await imported()).toMatchObject({ new: 0, changed: 0, unchanged: 100 });
    expect(await api.get("/overview?agent=idless")).toMatchObject({ answers: 100, rulesMean: 10 });
  });
});
