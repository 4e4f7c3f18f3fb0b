import { expect } from "vitest";
import { otherProject } from "../support/access.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { addProvider, startModel, verdict } from "../support/scripted-model.ts";

/** The answer to grade comes last in the judge's prompt. */
export const judgedText = (call) => call.prompt.slice(call.prompt.lastIndexOf("<answer>"));

/** Gives the grade that an answer such as "Worth 4." names. */
export const byText = (call) => verdict(Number(/Worth (\d)/.exec(judgedText(call))?.[1] ?? 5));

/** A fresh project with a scripted model and one evaluator. */
export async function judgedProject(server, fields = {}, script = byText) {
  const api = await otherProject(server);
  const model = await startModel(script);
  await addProvider(api, model);
  const evaluator = await api.post("/evaluators", { name: "Quality", samplePercent: 100, ...fields });
  return { api, model, evaluator };
}

export const evaluationOf = async (api, id) => (await api.get(`/answers/${id}`)).evaluations[0];

export const causes = async (api, query = "status=waiting") =>
  Object.fromEntries((await api.get(`/reviews?limit=200&${query}`)).items.map((each) => [each.answerId, each.cause]));

/** A chat whose rules score is below the threshold. */
export const failing = (id, tool = "lookup", more = {}) => ({
  id,
  messages: [user(`Where is ${id}?`), ...toolUse(tool, "Error: it broke"), assistant("", { status: "failed" })],
  ...more,
});

/** A reply that the model holds back until `open()`. */
export function gate(reply) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, reply: () => opened.then(() => reply) };
}

export const untilCalls = (model, count) => expect.poll(() => model.calls.length).toBeGreaterThanOrEqual(count);
