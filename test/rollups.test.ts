import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assistant, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

const turn = fc.record({
  question: fc.constantFrom("a", "b", "c"),
  answer: fc.constantFrom("x", "y", ""),
  tool: fc.constantFrom(undefined, "fine", "Error"),
  model: fc.constantFrom(undefined, "small", "large"),
  rating: fc.constantFrom(undefined, undefined, "helpful"),
});
const id = fc.constantFrom("p", "q");
const action = fc.oneof(
  fc.record({
    kind: fc.constantFrom("send", "send", "append"),
    id,
    turns: fc.array(turn, { minLength: 1, maxLength: 4 }),
    source: fc.constantFrom(undefined, "automation"),
    startedAt: fc.constantFrom(undefined, "2026-05-01T10:00:00Z", "2026-05-02T10:00:00Z"),
    intent: fc.constantFrom("buy", "ask"),
  }),
  fc.record({
    kind: fc.constant("rate"),
    id,
    number: fc.integer({ min: 1, max: 3 }),
    rating: fc.constantFrom("helpful", "not_helpful", undefined),
  }),
);

function perform(api, environment, { kind, turns, intent, number, rating, ...fields }) {
  const id = `${environment}-${fields.id}`;
  if (kind === "rate")
    return api.request(rating ? "PUT" : "DELETE", `/answers/${id}:${number}/rating`, rating && { rating });
  const messages = turns.flatMap(({ question, answer, tool, model, rating }) => [
    user(question),
    ...(tool ? toolUse("lookup", tool) : []),
    assistant(answer, { model, rating }),
  ]);
  const record = { ...fields, id, environment, metadata: { intent }, messages };
  return api.post(kind === "send" ? "/conversations" : `/conversations/${id}/messages`, record);
}

const mean = (values) =>
  values.length === 0 ? null : expect.closeTo(values.reduce((a, b) => a + b) / values.length, 9);
const scoresOf = (answers) => ({
  answers: answers.length,
  rulesMean: mean(answers.map((answer) => answer.rules.score)),
});

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`rollups on ${store}`, () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
      await api.patch("/settings", { metadataKeys: ["intent"] });
    });
    afterAll(() => api.stop());

    test("after any order of sends, re-sends and ratings they equal a recount", async () => {
      let run = 0;
      const property = fc.asyncProperty(
        fc.array(action, { minLength: 4, maxLength: 10 }),
        fc.boolean(),
        async (actions, atOnce) => {
          const environment = `run-${run++}`;
          if (atOnce) await Promise.all(actions.map((each) => perform(api, environment, each)));
          else for (const each of actions) await perform(api, environment, each);

          for (const filter of ["", "&metadata.intent=buy", "&source=automation&agent=default"]) {
            const query = `environment=${environment}&from=2026-04-30${filter}`;
            const [overview, { items }, conversations] = await Promise.all(
              ["/overview?", "/answers?limit=200&", "/conversations?"].map((path) => api.get(path + query)),
            );
            const applied = (rule) => items.map((item) => item.rules[rule]).filter((score) => score !== null);
            expect(overview).toMatchObject({
              ...scoresOf(items),
              conversations: conversations.items.length,
              helpful: items.filter((item) => item.rating === "helpful").length,
              notHelpful: items.filter((item) => item.rating === "not_helpful").length,
              signals: {
                repeated_reply: items.filter((item) => item.signals.some(({ kind }) => kind === "repeated_reply"))
                  .length,
              },
            });
            for (const [rule, summary] of Object.entries(overview.rules)) {
              expect(summary).toEqual({ mean: mean(applied(rule)), count: applied(rule).length });
            }
            for (const day of overview.days.slice(0, 4))
              expect(day).toMatchObject(scoresOf(items.filter((item) => item.timestamp.startsWith(day.day))));
            expect(overview.byModel).toHaveLength(new Set(items.flatMap((item) => item.model ?? [])).size);
            for (const group of overview.byModel)
              expect(group).toMatchObject(scoresOf(items.filter((item) => item.model === group.value)));
          }
        },
      );
      await fc.assert(property, { seed: 7, numRuns: 25 });
    });
  });
}
