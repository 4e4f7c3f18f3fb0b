import { expect, vi } from "vitest";
import { chat } from "../support/records.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";

const SEE = "owner admin reviewer viewer read manage";
const READ = "owner admin reviewer read manage";
const REVIEW = "owner admin reviewer manage";
const MANAGE = "owner admin manage";

export const routes = {
  "GET /evaluators": SEE,
  "POST /evaluators": MANAGE,
  "POST /evaluators/try": MANAGE,
  "GET /evaluators/{id}": SEE,
  "PATCH /evaluators/{id}": { allow: MANAGE, body: { samplePercent: 5 } },
  "DELETE /evaluators/{id}": MANAGE,
  "POST /evaluators/{id}/score-past/estimate": { allow: MANAGE, body: {} },
  "POST /evaluators/{id}/score-past": { allow: MANAGE, body: {} },
  "GET /evaluators/{id}/trust": READ,
  "GET /evaluators/{id}/grades": READ,
  "POST /evaluators/{id}/grades": { allow: REVIEW, body: {} },
  "GET /grades/{id}": READ,
  "PUT /grades/{id}": { allow: REVIEW, body: { grade: 3 } },
  "POST /evaluators/{id}/grades/import": { allow: REVIEW, body: { grades: [] } },
  "POST /evaluators/{id}/grades/import/table": REVIEW,
  "DELETE /evaluators/{id}/grades/import": MANAGE,
  "POST /evaluators/{id}/trials/estimate": { allow: MANAGE, body: {} },
  "POST /evaluators/{id}/trials": { allow: MANAGE, body: {} },
  "GET /evaluators/{id}/trials": READ,
  "GET /trials/{id}": READ,
  "POST /trials/{id}/cancel": MANAGE,
  "POST /trials/{id}/adopt": MANAGE,
  "GET /judging": SEE,

  "GET /reviews": READ,
  "GET /reviews/summary": SEE,
  "GET /reviews/{id}": READ,
  "POST /reviews/{id}/decision": { allow: REVIEW, body: { decision: "reject" } },
  "DELETE /reviews/{id}/decision": REVIEW,
  "POST /reviews/decisions": REVIEW,
  "DELETE /reviews/decisions/{id}": REVIEW,

  "GET /regression-set": READ,
  "GET /regression-set/{id}": READ,
  "PATCH /regression-set/{id}": { allow: REVIEW, body: { note: "Changed." } },
  "DELETE /regression-set/{id}": REVIEW,
};

export async function seed(server) {
  const model = await startModel();
  const provider = await addProvider(server, model, { name: "For grades" });
  const fields = { name: "Seeded", sources: ["automation"], samplePercent: 100, providerId: provider.id };
  const evaluator = await server.post("/evaluators", fields);
  const turns = [1, 2].map((n) => [`Question ${n}`, `Answer ${n}`, { rating: "not_helpful" }]);
  await server.post("/conversations", chat("to-review", turns, { source: "automation", agent: "reviewed" }));
  const trust = `/evaluators/${evaluator.id}/trust`;
  await vi.waitFor(async () => expect((await server.get(trust)).scored).toBe(2), 30_000);
  await server.patch(`/evaluators/${evaluator.id}`, { enabled: false });
  await server.post(`/evaluators/${evaluator.id}/grades/import`, { grades: [{ answerId: "to-review:1", grade: 1 }] });
  const trial = await server.post(`/evaluators/${evaluator.id}/trials`, { rubric: "Another." });
  await vi.waitFor(async () => expect((await server.get(`/trials/${trial.id}`)).status).toBe("done"), 30_000);
  await server.delete(`/providers/${provider.id}`);
  await model.stop();

  const [grade] = (await server.post(`/evaluators/${evaluator.id}/grades`, {})).items;
  const [waiting, accepted] = (await server.get("/reviews?agent=reviewed")).items;
  const { decisionId } = await server.post(`/reviews/${accepted.id}/decision`, { decision: "accept" });
  const [entry] = (await server.get("/regression-set")).items;
  return {
    "/evaluators/{id}": { id: evaluator.id },
    "/trials/{id}": { id: trial.id },
    "/grades/{id}": { id: grade.id },
    "/reviews/{id}": { id: waiting.id },
    "/reviews/decisions/{id}": { id: decisionId },
    "/regression-set/{id}": { id: entry.id },
  };
}
