import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject, signedInUser } from "../support/access.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { verdict } from "../support/scripted-model.ts";
import { STORES, startServer } from "../support/server.ts";
import { causes, failing, gate, judgedProject, untilCalls } from "./support.ts";

const fine = (id, fields, more) => chat(id, [["Hello?", "Hello.", fields]], more);
const reviewOf = async (api, id) => (await api.get(`/answers/${id}`)).review;
const entries = async (api) => (await api.get("/regression-set?limit=200")).items;

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("review", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("takes low and not-helpful answers once, with no model, and never a personal chat", async () => {
      const api = await otherProject(server);
      const personal = { source: "personal_chat" };
      const records = [failing("low"), fine("good"), fine("rated"), failing("private", "lookup", personal)];
      for (let copy = 0; copy < 2; copy++) await api.post("/conversations", records);
      await api.post("/conversations?import=true", failing("imported", "lookup", { agent: "other" }));
      for (const id of ["rated:1", "low:1", "private:1", "good:1"]) {
        await api.put(`/answers/${id}/rating`, { rating: "not_helpful" });
      }
      await api.delete("/answers/good:1/rating");
      expect(await causes(api)).toEqual({ "low:1": "low_score", "rated:1": "not_helpful", "imported:1": "low_score" });
      expect((await api.get("/overview")).waitingReviews).toBe(3);
      expect((await api.get("/overview?agent=other")).waitingReviews).toBe(1);
      await api.post("/conversations", failing("low", "lookup", { agent: "other" }));
      expect((await api.get("/overview?agent=other")).waitingReviews).toBe(2);

      const { id } = await reviewOf(api, "rated:1");
      await api.post(`/reviews/${id}/decision`, { decision: "reject" });
      await api.delete("/answers/rated:1/rating");
      await api.put("/answers/rated:1/rating", { rating: "not_helpful" });
      expect(await reviewOf(api, "rated:1")).toMatchObject({ id, status: "rejected" });
    });

    test("lets go of an answer that was only unfinished", async () => {
      const api = await otherProject(server);
      const messages = [user("Where is it?"), ...toolUse("lookup", "Error: try again", {}, "a")];
      await api.post("/conversations", { id: "run", messages });
      expect(await causes(api)).toEqual({ "run:1": "low_score" });
      const rest = ["b", "c", "d"].flatMap((id) => toolUse("lookup", "Here.", { id }, id));
      await api.post("/conversations", { id: "run", messages: [...messages, ...rest, assistant("It is here.")] });
      expect(await causes(api)).toEqual({});
    });

    test("takes a random share of the others", async () => {
      const api = await otherProject(server);
      await api.patch("/settings", { randomReviewPercent: 25 });
      await api.post("/conversations", [failing("low"), ...Array.from({ length: 400 }, (_, n) => fine(`c${n}`))]);
      const { "low:1": low, ...others } = await causes(api);
      expect([low, ...new Set(Object.values(others))]).toEqual(["low_score", "random"]);
      expect(Math.abs(Object.keys(others).length - 100)).toBeLessThan(30);
    });

    test("waits for a pending evaluator, whose word then counts over the rules'", async () => {
      const held = gate(verdict(4));
      const { api, model } = await judgedProject(server, {}, held.reply);
      await api.post("/conversations", failing("low"));
      await untilCalls(model, 1);
      expect(await api.get("/answers/low:1")).toMatchObject({ review: null, evaluations: [{ status: "pending" }] });
      held.open();
      await api.settled();
      expect(await api.get("/answers/low:1")).toMatchObject({ review: null, score: 75 });
    });

    test("keeps an accepted answer as a snapshot, until it is undone, pruned or turns personal", async () => {
      const api = await otherProject(server);
      const prompt = { key: "support", version: "3", variables: { shop: "North" } };
      const last = assistant("Wrong.", { id: "m2", rating: "not_helpful", model: "m-1", prompt });
      const messages = [user("Hi"), assistant("Hello."), user("Stock?"), ...toolUse("stock", "3 left", { item: 7 })];
      await api.post("/conversations", { id: "c", agent: "shop", messages: [...messages, last] });
      const path = `/reviews/${(await reviewOf(api, "c:2")).id}/decision`;
      const accept = () => api.post(path, { decision: "accept", note: "Says 3 are left.", grade: 1 });
      expect(await accept()).toMatchObject({ answerId: "c:2", status: "accepted", note: "Says 3 are left.", grade: 1 });
      await api.delete(path);
      expect([await entries(api), await causes(api)]).toEqual([[], { "c:2": "not_helpful" }]);

      await accept();
      await api.post("/conversations", { id: "c", messages: [...messages, { ...last, content: "Rewritten." }] });
      const [{ id }] = await entries(api);
      const entry = await api.patch(`/regression-set/${id}`, { note: "Says three." });
      expect(entry).toMatchObject({
        ...{ agent: "shop", source: "team_chat", question: "Stock?", answer: "Wrong.", note: "Says three." },
        ...{ model: "m-1", promptVariables: { shop: "North" }, earlierTurns: [{ question: "Hi", answer: "Hello." }] },
        toolFindings: [{ name: "stock", arguments: { item: 7 }, result: "3 left" }],
      });
      expect(JSON.parse(await api.get("/exports/regression-set"))).toEqual({
        ...entry,
        instructions: null,
        tools: null,
      });
      await api.delete(`/regression-set/${id}`);
      expect([await entries(api), (await reviewOf(api, "c:2")).status]).toEqual([[], "accepted"]);

      await api.delete(path);
      await accept();
      await api.post("/conversations", { id: "c", source: "personal_chat", messages });
      expect([await entries(api), await causes(api, "")]).toEqual([[], {}]);
    });

    test("never lets two reviewers overwrite each other", async () => {
      const api = await otherProject(server);
      await api.post("/conversations", failing("low"));
      const reviewers = [await signedInUser(api, "reviewer"), await signedInUser(api, "reviewer")];
      const path = `/reviews/${(await reviewOf(api, "low:1")).id}/decision`;
      const replies = await Promise.all(
        reviewers.map((each, n) => each.request("POST", path, { decision: "accept", note: `By ${n}` })),
      );
      const loser = replies.findIndex(({ status }) => status === 409);
      expect(replies[1 - loser].status).toBe(200);
      expect((await reviewers[loser].request("DELETE", path)).status).toBe(403);
      expect(await entries(api)).toMatchObject([{ note: `By ${1 - loser}` }]);
    });

    test("groups alike failures, and decides and undoes them in bulk", async () => {
      const api = await otherProject(server);
      const some = (count, tool) => Array.from({ length: count }, (_, n) => failing(`${tool}${n}`, tool));
      await api.post("/conversations", [
        ...some(90, "orders"),
        ...some(3, "mail"),
        fine("r", { rating: "not_helpful" }),
      ]);
      const { groups, waiting, countedAt } = await api.get("/reviews/summary");
      expect([waiting, ...groups.map(({ tool, count }) => `${tool} ${count}`)]).toEqual([
        94,
        "orders 90",
        "mail 3",
        "null 1",
      ]);
      expect(Object.keys(await causes(api, "rule=toolSuccess"))).toHaveLength(93);
      expect(await causes(api, "cause=not_helpful")).toEqual({ "r:1": "not_helpful" });

      const { id } = await reviewOf(api, "orders0:1");
      await api.post(`/reviews/${id}/decision`, { decision: "reject" });
      await api.post("/conversations", failing("later", "orders"));
      const filter = { pattern: groups[0].pattern, before: countedAt };
      const bulk = await api.post("/reviews/decisions", { decision: "accept", note: "Retries.", filter });
      expect([bulk.decided, (await entries(api)).length]).toEqual([89, 89]);
      const ids = [id, (await reviewOf(api, "r:1")).id];
      expect(await api.post("/reviews/decisions", { decision: "accept", ids })).toMatchObject({
        decided: 1,
        skipped: 1,
      });
      expect(await api.delete(`/reviews/decisions/${bulk.decisionId}`)).toEqual({ undone: 89 });
      expect(await api.get("/reviews/summary")).toMatchObject({ waiting: 93, accepted: 1, rejected: 1 });
      expect((await api.request("POST", "/reviews/decisions", { decision: "reject" })).status).toBe(400);

      for (const [query, count] of [
        ["status=waiting", 93],
        ["", 95],
      ]) {
        const first = await api.get(`/reviews?${query}&limit=60`);
        const second = await api.get(`/reviews?${query}&limit=60&cursor=${first.nextCursor}`);
        expect(new Set([...first.items, ...second.items].map((review) => review.id)).size).toBe(count);
      }
    });
  });
});
