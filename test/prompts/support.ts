import { expect, vi } from "vitest";
import { assistant, toolUse, user } from "../support/records.ts";
import { addProvider, startModel, verdict } from "../support/scripted-model.ts";

export const isJudging = (call) => call.prompt.includes("<turn_to_grade>");

/** An agent that answers with the grade that its prompt names, as in "Grade 2.", and a judge that gives that grade. */
export function obedient(call) {
  if (isJudging(call)) return verdict(Number(/Worth (\d)/.exec(call.prompt)?.[1] ?? 4), "A private reason.");
  return `<think>Worth 1?</think> Worth ${/Grade (\d)/.exec(call.system)?.[1]}.`;
}

/** Gives a server's project a provider and an evaluator that scores every answer. */
export async function withJudge(server) {
  const model = await startModel(obedient);
  await addProvider(server, model);
  const evaluator = await server.post("/evaluators", { name: "Quality", samplePercent: 100 });
  return { model, evaluator };
}

/** Conversations `from` to `to` of an agent, scored. */
export async function addChats(server, agent, from, to, fields = {}) {
  const records = Array.from({ length: to - from + 1 }, (_, index) => ({
    id: `${agent}-${from + index}`,
    agent,
    messages: [
      user(`Question ${from + index} of ${agent}?`),
      ...toolUse("track", `Parcel ${from + index} is in Lyon.`),
      assistant("The recorded answer.", { model: "scripted", ...fields }),
    ],
  }));
  await server.post("/conversations", records);
  await vi.waitUntil(async () => (await server.get("/work")).pending === 0, { timeout: 30_000 });
}

/** An agent's prompt with `texts` as its versions, the first of them the default. Gives its path. */
export async function addPrompt(server, agent, first, ...later) {
  const { id } = await server.post("/prompts", { agent, purpose: "system", name: agent, text: first });
  await server.post(`/prompts/${id}/default`);
  for (const text of later) await server.post(`/prompts/${id}/versions`, { text });
  return `/prompts/${id}`;
}

export async function finished(server, check) {
  const path = `/checks/${(await check).id}`;
  await expect.poll(async () => (await server.get(path)).status, { timeout: 40_000 }).not.toBe("running");
  return server.get(path);
}

export const runCheck = (server, prompt, body) => finished(server, server.post(`${prompt}/checks`, body));

/** Rates an answer not helpful, and accepts its review. */
export async function makeRegressionCase(server, answerId, note) {
  await server.put(`/answers/${encodeURIComponent(answerId)}/rating`, { rating: "not_helpful" });
  await server.settled();
  const review = (await server.get("/reviews?limit=200")).items.find((each) => each.answerId === answerId);
  await server.post(`/reviews/${review.id}/decision`, { decision: "accept", note });
}
