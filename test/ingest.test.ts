import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assistant, chat, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`ingest on ${store}`, () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
    });
    afterAll(() => api.stop());
    const send = (record) => api.post("/conversations", record);
    const append = (id, messages, headers) => api.post(`/conversations/${id}/messages`, { messages }, headers);
    const turns = async (id) =>
      (await api.get(`/conversations/${id}`)).turns.map((turn) => [turn.id, turn.answer, turn.rating]);

    test("a record comes back whole, scored", async () => {
      const usage = { prompt_tokens: 10, completion_tokens: 4 };
      const messages = [
        { role: "system", content: "Be brief." },
        user("Where is it?\0 😀"),
        ...toolUse("lookup", "Error: gone", { n: 1 }),
        ...toolUse("search", "found"),
        assistant("On its way.", { id: "m1", model: "small", usage, latencyMs: 80, timestamp: "2026-01-02T03:04:05Z" }),
        user("Thanks"),
      ];
      const record = {
        id: "a/b:c",
        agent: "support",
        userId: "u1",
        url: "https://chat.example/1",
        plan: "pro",
        messages,
      };
      expect(await send(record)).toEqual({ conversations: 1, answers: 1, rejected: [] });
      const conversation = await api.get(`/conversations/${encodeURIComponent("a/b:c")}`);
      expect(conversation).toMatchObject({
        agent: "support",
        source: "team_chat",
        unanswered: true,
        metadata: { plan: "pro" },
      });
      expect(conversation.turns).toMatchObject([
        {
          id: "a/b:c:1",
          question: "Where is it?\0 😀",
          answer: "On its way.",
          timestamp: "2026-01-02T03:04:05.000Z",
          model: "small",
          latencyMs: 80,
          usage: { inputTokens: 10, outputTokens: 4, cachedInputTokens: 0 },
          toolCalls: [
            { name: "lookup", arguments: { n: 1 }, status: "error", result: "Error: gone" },
            { status: "ok" },
          ],
          rules: {
            score: 250 / 3,
            toolSuccess: 50,
            evidence: null,
            answerFormat: 100,
            completion: 100,
            feedback: null,
          },
        },
      ]);
      expect(await api.get("/answers/m1")).toEqual(conversation.turns[0]);
    });

    test("good records are stored beside bad ones, gzipped or not, and a body with none is refused", async () => {
      const lines = [
        JSON.stringify(chat("good", [["q", "a"]])),
        "{broken",
        '{"id": "bad", "source": "x", "messages": []}',
      ].join("\n");
      const result = await api.post("/conversations", gzipSync(lines), { "content-encoding": "gzip" });
      expect(result).toMatchObject({ conversations: 1, rejected: [{ line: 2 }, { line: 3, id: "bad" }] });
      expect(await api.request("POST", "/conversations", { messages: 3 })).toMatchObject({
        status: 400,
        body: { error: { code: "invalid" } },
      });
    });

    test("re-sending adds, replaces and never removes", async () => {
      const [a, b, c] = [
        ["one", "1"],
        ["two", "2"],
        ["three", "3"],
      ];
      await send(chat("grow", [a, c]));
      await api.put("/answers/grow:2/rating", { rating: "helpful" });
      await send(chat("grow", [a, b, c]));
      const late = [
        ["grow:1", "1", null],
        ["grow:3", "2", null],
        ["grow:2", "3", "helpful"],
      ];
      expect(await turns("grow")).toEqual(late);
      await send(chat("grow", [["one", "edited"], b, c]));
      await send(chat("grow", [a]));
      await send({ id: "grow", messages: [user("one")] });
      expect(await turns("grow")).toEqual([["grow:1", "edited", null], ...late.slice(1)]);
      expect((await api.get("/conversations/grow")).unanswered).toBe(false);
    });

    test("a copy from the middle of a turn does not undo its answer", async () => {
      const messages = [user("q"), ...toolUse("lookup", "fine"), assistant("done")];
      for (const length of [2, 4, 3, 1]) await send({ id: "mid", messages: messages.slice(0, length) });
      expect(await turns("mid")).toEqual([["mid:1", "done", null]]);
    });

    test("appending a message at a time gives what sending them at once does", async () => {
      const staff = assistant("Staff here.", { author: "human" });
      const messages = [
        assistant("Hello"),
        user("a"),
        user("b"),
        ...toolUse("lookup", "Error"),
        assistant("c"),
        user("d"),
        staff,
      ];
      messages.push(user("e"), assistant("f"), user("bye"));
      await send({ id: "whole", startedAt: "2026-01-01T00:00:00Z", messages });
      for (const message of messages)
        await api.post("/conversations/parts/messages", { startedAt: "2026-01-01T00:00:00Z", messages: [message] });
      const whole = JSON.stringify(await api.get("/conversations/whole")).replaceAll("whole", "parts");
      expect(await api.get("/conversations/parts")).toEqual(JSON.parse(whole));
    });

    test("appends are deduplicated by message id and by Idempotency-Key, however long ago", async () => {
      const pair = (n) => [user(`q${n}`, { id: `q${n}` }), assistant(`a${n}`, { id: `dup-a${n}` })];
      for (let n = 0; n < 30; n++) await append("dup", pair(n));
      expect(await append("dup", pair(0))).toMatchObject({ answers: 0, answerId: "dup:30" });
      const keyed = () => append("dup", [user("again"), assistant("yes")], { "idempotency-key": "k" });
      await Promise.all([keyed(), keyed(), keyed()]);
      expect(await turns("dup")).toHaveLength(31);
    });

    test("a value from long ago still supports an appended answer", async () => {
      const filler = Array.from({ length: 40 }, (_, n) => [`question ${n}`, `reply ${n}`]);
      await send(chat("far", [["My order is ORD-77812.", "Noted."], ...filler]));
      await append("far", [user("Which?"), assistant("ORD-77812 and ORD-99120.")]);
      expect((await api.get("/answers/far:42")).signals).toEqual([{ kind: "unsupported_value", value: "ORD-99120" }]);
    });

    test("a rating scores the answer again, and only the asker may give it", async () => {
      await send(chat("rated", [["q", "a", { id: "rated-message" }]], { agent: "rated", userId: "asker" }));
      const rated = await api.put("/messages/rated-message/rating", {
        rating: "not_helpful",
        userId: "asker",
        comment: "Wrong",
      });
      expect(rated).toMatchObject({ id: "rated:1", rules: { feedback: 0, score: 200 / 3 } });
      expect(await api.get("/overview?agent=rated")).toMatchObject({
        notHelpful: 1,
        rulesMean: expect.closeTo(200 / 3, 9),
      });
      expect((await api.request("PUT", "/answers/rated:1/rating", { rating: "helpful", userId: "other" })).status).toBe(
        403,
      );
      await api.delete("/conversations/rated/rating");
      expect(await api.get("/overview?agent=rated")).toMatchObject({
        notHelpful: 0,
        rules: { feedback: { mean: null, count: 0 } },
      });
    });

    test("an RCA takes a rating from each person, and one not helpful decides", async () => {
      await send({ id: "rca", source: "incident_rca", messages: [assistant("The disk was full.")] });
      const give = async (userId, rating) =>
        (await api.put("/answers/rca:1/rating", { userId, rating })).rules.feedback;
      expect([await give("a", "helpful"), await give("b", "not_helpful"), await give("c", "helpful")]).toEqual([
        100, 0, 0,
      ]);
      expect((await api.delete("/answers/rca:1/rating?userId=b")).rules.feedback).toBe(100);
    });

    test("agent settings apply forward, and to the past on request", async () => {
      await send(chat("old", [["q", "plain"]], { agent: "shaped" }));
      await api.put("/agents/shaped", { answerFormat: "structured" });
      await send([
        chat("old", [["q", "plain"]], { agent: "shaped" }),
        chat("new", [["q", "plain"]], { agent: "shaped" }),
      ]);
      const formats = async () => (await api.get("/overview?agent=shaped")).rules.answerFormat.mean;
      expect(await formats()).toBe(50);
      await api.post("/rescore", { agent: "shaped" });
      await expect.poll(formats).toBe(0);
      const refused = await api.request("PUT", "/agents/shaped", { answerFormat: { type: "nonsense" } });
      expect(refused).toMatchObject({
        status: 400,
        body: { error: { message: expect.stringContaining("answerFormat") } },
      });
    });

    test("personal chats count, are shown nowhere, and leave no text behind", async () => {
      const server = await startServer({ store });
      const secret = (id, source) => ({
        ...{ id, source, userId: "u", url: "https://chat.example/zebra", metadata: { title: "zebra talk" } },
        messages: [
          user("zebra?"),
          ...toolUse("lookup", "Error: zebra", { q: "zebra" }),
          assistant("zebra-99812"),
          user("zebra!"),
        ],
      });
      await server.post("/conversations", [secret("p", "personal_chat"), secret("t", "team_chat")]);
      for (const id of ["p", "t"]) await server.put(`/answers/${id}:1/rating`, { rating: "helpful", comment: "zebra" });
      await server.post("/conversations", { id: "t", source: "personal_chat", messages: [user("zebra?")] });
      await server.post("/conversations", secret("t", "team_chat"));
      await server.post("/conversations/p/messages", [assistant("zebra again")]);
      const totals = await server.get("/overview?source=personal_chat");
      expect(totals).toMatchObject({ answers: 3, helpful: 2, rules: { toolSuccess: { mean: 0, count: 2 } } });
      for (const list of ["/answers", "/conversations"]) expect((await server.get(list)).items).toEqual([]);
      for (const path of ["/answers/p:1", "/conversations/t"])
        expect((await server.request("GET", path)).status).toBe(404);
      await server.stop();
      if (store !== "sqlite") return;
      const { data } = server.location;
      for (const file of readdirSync(data)) expect(readFileSync(join(data, file)).includes("zebra"), file).toBe(false);
    });
  });
}
