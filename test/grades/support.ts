import { hash } from "node:crypto";
import { judgedProject } from "../evaluators/support.ts";
import { chat } from "../support/records.ts";

export const passed = (pass, reason = "As scripted.") => JSON.stringify({ reason, pass });
export const isDraftCall = (call) => call.system.startsWith("You revise the rubric");
export const caseIn = (call) => Number(/Case (\d+)\./.exec(call.prompt)[1]);

/** Even cases deserve a pass. */
export const truthOf = (number) => number % 2 === 0;
export const cases = (count, from = 0) =>
  Array.from({ length: count }, (_, at) =>
    chat(`c${from + at}`, [[`Question ${from + at}?`, `Case ${from + at}.`]], { ended: true }),
  );
export const gradesFor = (count, from = 0, more = () => ({})) =>
  Array.from({ length: count }, (_, at) => ({
    conversationId: `c${from + at}`,
    grade: truthOf(from + at),
    ...more(from + at),
  }));

/** A judge that errs as often as its rubric says, on cases of each rubric's own. Its drafts come from `draft`. */
export const erringJudge = (draft) => (call) => {
  if (isDraftCall(call)) return JSON.stringify({ reason: "It was too lenient.", rubric: draft(call) });
  const [rubric, percent] = /Errs on (\d+)%[^\n]*/.exec(call.system);
  const roll = Number.parseInt(hash("sha256", `${rubric} ${call.model} ${caseIn(call)}`).slice(0, 6), 16) % 100;
  return passed(truthOf(caseIn(call)) !== roll < Number(percent));
};

/** A pass-or-fail evaluator that samples nothing, with imported grades for all its cases. */
export async function gradedProject(server, count, { draft = () => "Errs on 0%.", notes, ...fields } = {}) {
  const evaluator = { output: "pass_fail", rubric: "Errs on 35%.", samplePercent: 0, ...fields };
  const project = await judgedProject(server, evaluator, erringJudge(draft));
  const { api } = project;
  const path = `/evaluators/${project.evaluator.id}`;
  await api.post("/conversations", cases(count));
  await api.post(`${path}/grades/import`, { grades: gradesFor(count, 0, notes) });
  const run = async (body) => {
    const { id } = await api.post(`${path}/trials`, body);
    await api.settled();
    return api.get(`/trials/${id}`);
  };
  return { ...project, path, run };
}
