import { afterAll, beforeAll, describe, expect, onTestFailed, test } from "vitest";
import { addPrompt, isJudging, makeRegressionCase, runCheck } from "../prompts/support.ts";
import * as otlp from "../support/otlp.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { addProvider, startModel, verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { expectSoundStore, filesWith, tablesWith } from "./support.ts";

const markersIn = (text) => [...new Set(text.match(/zq[a-z]+/g))].join(" ");

describe.for(STORES)("erasure on $store", ({ store, skip }) => {
  if (skip) return void test.skip("needs PostgreSQL");
  let server;
  let model;
  let prompt;
  beforeAll(async () => {
    server = await startServer({ store, env: { MARKSHEET_TURN_IDLE_SECONDS: "600" } });
    // Agent and judge both quote what they are shown.
    model = await startModel((call) =>
      isJudging(call) ? verdict(4, markersIn(call.text) || "Fine.") : markersIn(call.text) || "Hello.",
    );
    await addProvider(server, model);
    await server.post("/evaluators", { name: "Quality", samplePercent: 100 });
    const others = [1, 2, 3, 4, 5, 6].map((n) =>
      chat(`other-${n}`, [[`Question ${n}`, "kept-answer"]], { agent: "shop" }),
    );
    await server.post("/conversations", others);
    prompt = await addPrompt(server, "shop", "Be kind.");
  });
  afterAll(() => Promise.all([server.stop(), model.stop()]));

  const sendSpan = (trace, parent, mark, id) => {
    const labels = { "session.id": id, "user.id": `${mark}-user` };
    const span = otlp.span(trace, 2, parent, otlp.chat([otlp.user(mark)], otlp.says(mark), labels));
    return otlp.post(server.url, { body: otlp.exportOf([span]) });
  };

  /** Takes `mark` through every feature that keeps text. Gives the conversation's id. */
  async function plant(mark, fields = {}) {
    const id = `${mark}-chat`;
    // A span that a failed test left waiting would keep `settled` from returning in the next tests.
    onTestFailed(() => server.delete(`/users/${mark}-user`));
    const answer = assistant(`See ${mark}12345`, { id: `${mark}-message`, citations: [{ quote: mark }] });
    const messages = [{ role: "system", content: mark }, user(mark), ...toolUse("find", mark, { mark }), answer];
    const about = { userId: `${mark}-user`, incidentId: mark, facts: { mark }, metadata: { title: mark } };
    await server.post("/conversations", { id, agent: "shop", messages, ...about, ...fields });
    await server.post(`/conversations/${id}/messages`, user(mark), { "idempotency-key": mark });
    await makeRegressionCase(server, `${id}:1`, mark);
    await server.put(`/answers/${id}:1/rating`, { rating: "not_helpful", comment: mark });
    await server.post(`/conversations/${id}/pipeline-results`, {
      context: { score: 0.2, reason: mark },
    });
    await server.post("/cases", { conversationId: id });
    await server.post(`${prompt}/versions`, { text: `Be kind, take ${Math.random()}.` });
    await runCheck(server, prompt);
    await server.settled();
    return id;
  }

  // biome-ignore format: a list reads better in rows.
  const EVERYWHERE = [
    "answers", "check_pairs", "conversations", "ratings", "receipts",
    "regression_set", "reviews", "score_notes", "scored_conversations", "suite_cases", "trace_parts", "traces", "turns",
  ];

  async function expectGone(mark) {
    expect(filesWith(server.location, mark)).toEqual([]);
    expect(await tablesWith(server.location, mark)).toEqual([]);
  }

  test("a conversation leaves every table and file, and its scores stay", async () => {
    const id = await plant("zqone");
    await sendSpan(1, undefined, "zqone", id);
    await server.settled();
    await sendSpan(2, 1, "zqone", id);
    expect(await tablesWith(server.location, "zqone")).toEqual(EVERYWHERE);
    // Either file: a second after its start, the server moves its log into the database.
    if (store === "sqlite") expect(filesWith(server.location, "zqone")).not.toEqual([]);
    const before = await server.get("/overview");

    expect(await server.delete(`/conversations/${id}`)).toMatchObject({ conversations: 1, answers: 2 });
    await expectGone("zqone");
    const { conversations, answers, score, rules } = await server.get("/overview");
    expect({ conversations, answers, score, rules }).toEqual({
      conversations: before.conversations - 1,
      ...{ answers: before.answers, score: before.score, rules: before.rules },
    });
    expect(answers).toBe(8);
    expect((await server.get("/answers")).items).toHaveLength(6);
    expect((await server.request("DELETE", `/conversations/${id}`)).status).toBe(404);
    expect((await server.get("/audit-log")).items[0]).toMatchObject({ action: "conversation.erased" });
  });

  test("a user leaves their chats, other people's RCAs and spans that wait", async () => {
    await plant("zqtwo");
    const many = Array.from({ length: 250 }, (_, n) =>
      chat(`zqtwo-${n}`, [["zqtwo", "Yes"]], { userId: "zqtwo-user" }),
    );
    many[0].source = "personal_chat";
    await server.post("/conversations?import=true", many);
    await server.post(
      "/conversations",
      chat("rca", [["Why?", "The disk."]], { source: "incident_rca", userId: "other" }),
    );
    await server.put("/answers/rca:1/rating", { rating: "helpful", userId: "zqtwo-user", comment: "zqtwo" });
    await server.put("/answers/rca:1/rating", { rating: "helpful", userId: "third", comment: "kept-comment" });
    await server.settled();
    await sendSpan(3, 1, "zqtwo", "zqtwo-session");

    expect(await server.delete("/users/zqtwo-user")).toMatchObject({ conversations: 251, answers: 251, ratings: 1 });
    await expectGone("zqtwo");
    expect(await tablesWith(server.location, "kept-comment")).toEqual(["ratings"]);
    expect(await server.delete("/users/zqtwo-user")).toEqual({ conversations: 0, answers: 0, ratings: 0, copies: 0 });
    await expectSoundStore(server.location);
  });

  test("snapshots outlive retention, and are still found by either id", async () => {
    const startedAt = new Date(Date.now() - 5 * 86_400_000).toISOString();
    await plant("zqthree", { startedAt });
    await plant("zqfour", { startedAt });
    await server.patch("/settings", { textRetentionDays: 2 });
    await server.settled();
    expect(await tablesWith(server.location, "zqthree")).toEqual(["check_pairs", "regression_set", "suite_cases"]);
    expect(await server.delete("/conversations/zqthree-chat")).toMatchObject({ conversations: 0 });
    await server.delete("/users/zqfour-user");
    await expectGone("zqthree");
    await expectGone("zqfour");
    expect((await server.get("/conversations/other-1")).id).toBe("other-1");
  });

  test("a chat that turns personal leaves the log too", async () => {
    await server.post("/conversations", chat("private", [["zqfive", "zqfive"]]));
    await server.post("/conversations/private/messages", { source: "personal_chat", messages: [] });
    await expect.poll(() => filesWith(server.location, "zqfive"), { timeout: 20_000 }).toEqual([]);
    await expectGone("zqfive");
  });
});
