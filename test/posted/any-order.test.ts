import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expectSoundStore } from "../privacy/support.ts";
import { daysAgo } from "../scoring/support.ts";
import { otherProject } from "../support/access.ts";
import { chat } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const LABELS = fc.constantFrom("refund", "delivery", "other");
const VALUES = {
  outcome: fc.boolean(),
  csat: fc.integer({ min: -2, max: 3 }),
  intent: LABELS,
  polite: fc.boolean(),
  tone: fc.constantFrom(0.25, 0.5, 7),
  topic: LABELS,
};
const OF_ANSWERS = ["polite", "tone", "topic"];
const OF_CONVERSATIONS = ["outcome", "csat", "intent"];
const someOf = (names) =>
  fc.record(Object.fromEntries(names.map((name) => [name, VALUES[name]])), { requiredKeys: [] });
const [id, number] = [fc.constantFrom("a", "b", "c"), fc.integer({ min: 1, max: 3 })];
const step = (weight, kind, fields) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), id, ...fields }) });
const STEPS = fc.oneof(
  step(5, "send", {
    agent: fc.constantFrom("ann", "bob"),
    personal: fc.integer({ min: 0, max: 9 }).map((each) => each === 9),
    scores: someOf(OF_CONVERSATIONS),
    turns: fc.array(someOf(OF_ANSWERS), { minLength: 1, maxLength: 3 }),
  }),
  step(8, "post", {
    number,
    score: fc.oneof(...Object.entries(VALUES).map(([name, value]) => fc.record({ name: fc.constant(name), value }))),
  }),
  step(2, "rate", { number, rating: fc.constantFrom("helpful", "not_helpful") }),
  step(1, "erase", {}),
  step(1, "delete", { name: fc.constantFrom(...Object.keys(VALUES)) }),
);

/** What the docs promise, with no rollups: every score that counts, by its subject. */
class Model {
  scores = [];
  waiting = [];
  stored = new Map();

  give(conversation, number, name, value, byId) {
    const held = this.scores.find(
      (each) => each.conversation === conversation && each.number === number && each.name === name,
    );
    if (!held) this.scores.push({ conversation, number, name, value, byId, had: new Set([value]) });
    else if (byId || !(held.byId && held.had.has(value))) Object.assign(held, { value, byId }).had.add(value);
  }

  post(score) {
    const conversation = this.stored.get(score.id);
    if (conversation?.turns >= score.number) this.give(conversation, score.number, score.name, score.value, true);
    else {
      const isOther = (each) => each.id !== score.id || each.number !== score.number || each.name !== score.name;
      this.waiting = [...this.waiting.filter(isOther), score];
    }
  }

  send({ id, scores, turns }) {
    const conversation = this.stored.get(id) ?? { turns: 0 };
    conversation.turns = Math.max(conversation.turns, turns.length);
    this.stored.set(id, conversation);
    for (const [number, own] of [scores, ...turns].entries()) {
      for (const [name, value] of Object.entries(own)) this.give(conversation, number, name, value, false);
    }
    for (const score of this.waiting.splice(0)) this.post(score);
  }

  valuesOf(name) {
    return this.scores.flatMap((each) => (each.name === name ? each.value : []));
  }
}

async function play(api, model, step) {
  const { kind, id } = step;
  if (kind === "send") {
    const turns = step.turns.map((scores, index) => [
      `Question ${index}?`,
      `Answer ${index}.`,
      { scores, id: `${id}${index}` },
    ]);
    const fields = {
      scores: step.scores,
      agent: step.agent,
      startedAt: STARTS[id],
      source: step.personal ? "personal_chat" : undefined,
    };
    expect((await api.post("/conversations?onConflict=merge", chat(id, turns, fields))).rejected).toEqual([]);
    model.send(step);
  } else if (kind === "post") {
    const number = OF_ANSWERS.includes(step.score.name) ? step.number : 0;
    await api.post("/scores", {
      ...step.score,
      ...(number ? { answerId: `${id}:${number}` } : { conversationId: id }),
    });
    model.post({ ...step.score, id, number });
  } else if (kind === "rate") await api.request("PUT", `/answers/${id}:${step.number}/rating`, { rating: step.rating });
  else if (kind === "erase") {
    await api.request("DELETE", `/conversations/${id}`);
    model.stored.delete(id);
    model.waiting = model.waiting.filter((each) => each.id !== id);
  } else {
    await api.request("DELETE", `/metrics/${step.name}`);
    model.scores = model.scores.filter(({ name }) => name !== step.name);
    model.waiting = model.waiting.filter(({ name }) => name !== step.name);
  }
}
const STARTS = { a: daysAgo(1), b: daysAgo(1), c: daysAgo(4) };

async function expectFigures(api, model) {
  for (const name of Object.keys(VALUES)) {
    const values = model.valuesOf(name);
    const { count = 0, total = null, labels = [] } = (await api.request("GET", `/metrics/${name}`)).body;
    expect(count, name).toBe(values.length);
    if (VALUES[name] === LABELS) {
      const listed = labels.flatMap(({ label, count }) => Array(count).fill(label));
      expect(listed.sort(), name).toEqual(values.sort());
    } else if (count > 0) expect(total, name).toBeCloseTo(values.reduce((sum, value) => sum + Number(value), 0));
  }
  const refunds = model.scores.flatMap(({ name, value, conversation }) =>
    name === "intent" && value === "refund" ? conversation : [],
  );
  const outcomes = model.scores.filter(
    ({ name, conversation }) => name === "outcome" && refunds.includes(conversation),
  );
  if (refunds.length > 0) expect((await api.get("/metrics/outcome?label[intent]=refund")).count).toBe(outcomes.length);
  expect((await api.get("/scores/waiting")).total).toBe(model.waiting.length);
}

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("after any order of sends, scores, ratings and erasures", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    test("the figures are the expected ones, and the rollups equal a recount", { tags: "full" }, async () => {
      const property = fc.asyncProperty(fc.array(STEPS, { minLength: 20, maxLength: 40 }), async (steps) => {
        const [api, model] = [await otherProject(server), new Model()];
        for (const each of steps) await play(api, model, each);
        await expectFigures(api, model);
      });
      await fc.assert(property, { seed: 14, numRuns: 25, endOnFailure: true });
      await expectSoundStore(server.location);
    });
  });
});
