import { scoreOfGrade } from "../../core/evaluators/scale.ts";
import { answersByKey } from "../../store/answers.ts";
import { evaluationsOf } from "../../store/evaluators/evaluations.ts";
import { evaluatorById } from "../../store/evaluators/evaluators.ts";
import type { Job, JobOutcome } from "../../store/jobs/types.ts";
import { type Project, projectByKey } from "../../store/projects.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { App } from "../context.ts";
import { budgetRoom } from "../models/budget.ts";
import { askEvaluator } from "./ask.ts";
import { isOpen, type Result, record } from "./record.ts";
import { readEvaluationKey } from "./schedule.ts";
import { type LoadedAnswer, loadSnapshot } from "./snapshots.ts";

/** How often a past answer that did not fit the budget looks whether there is room again. */
const BUDGET_RECHECK_MS = 900_000;
const MAX_REASON_LENGTH = 2000;
/** The end is kept, since a verdict comes after any reasoning. */
const MAX_REPLY_LENGTH = 20_000;

const lastReply = (raw: readonly string[]): string => (raw.at(-1) ?? "").slice(-MAX_REPLY_LENGTH).toWellFormed();

async function scoreOnce(
  app: App,
  project: Project,
  row: EvaluationRow,
  { snapshot, captured }: LoadedAnswer,
  signal: AbortSignal,
): Promise<Result | JobOutcome> {
  if (!captured) return { status: "skipped", cause: "not_captured" };
  const evaluator = await evaluatorById(app.store, project.key, row.evaluatorId);
  if (!evaluator?.enabled) return { status: "skipped", cause: "switched_off" };
  // The user asked for past answers by name, so they wait for the budget where new ones are skipped.
  const later = row.occasion === "past" ? { scheduleAt: app.now() + BUDGET_RECHECK_MS } : undefined;
  if (later && !(await budgetRoom(app.store, project, app.now())).sampled) return later;

  const sampled = row.occasion !== "not_helpful";
  const outcome = await askEvaluator(app, project, evaluator, snapshot, { sampled, signal });
  const version = String(evaluator.version);
  switch (outcome.status) {
    case "wait":
      return { retryAt: outcome.retryAt };
    case "over_budget":
      return later ?? { status: "skipped", cause: "budget" };
    case "no_provider":
      return { status: "failed", error: outcome.error, version, model: null, inputTokens: 0, outputTokens: 0 };
    case "failed": {
      const { error, raw, model, tokens } = outcome;
      return { status: "failed", error, rawReply: lastReply(raw), version, model, ...tokens };
    }
    case "ok": {
      const { reply, raw, model, tokens } = outcome;
      const reason = reply.reason.slice(0, MAX_REASON_LENGTH).toWellFormed();
      const scoring = { score: scoreOfGrade(reply.score), reason, rawReply: lastReply(raw) };
      return { status: "scored", scoring, version, model, ...tokens };
    }
  }
}

/** Scores one answer by one evaluator. Each scoring is stored before the next, so a repeat goes on where it stopped. */
export async function runEvaluation(app: App, job: Job): Promise<JobOutcome | undefined> {
  const { answerKey, evaluatorId } = readEvaluationKey(job.key);
  const project = await projectByKey(app.store, job.projectKey);
  let row = (await evaluationsOf(app.store, [answerKey])).find((each) => each.evaluatorId === evaluatorId);
  if (!project || !row || !isOpen(row)) return undefined;
  const [answer] = await answersByKey(app.store, [answerKey]);
  do {
    // Read for each scoring, so that text which turned personal during the first is not sent again.
    const loaded = answer && (await loadSnapshot(app.store, answer));
    if (!loaded) return undefined;
    const result = await scoreOnce(app, project, row, loaded, job.signal);
    if (!("status" in result)) return result;
    row = await record(app, { row, checksum: loaded.checksum, result });
  } while (row?.status === "pending");
  return row?.status === "failed" ? { failed: row.reason ?? "The judge failed." } : undefined;
}
