import { eraseEvaluationText, evaluationsOf } from "../../store/evaluators/evaluations.ts";
import { evaluatorsOf } from "../../store/evaluators/evaluators.ts";
import { deleteGrades } from "../../store/evaluators/grades.ts";
import type { Project } from "../../store/projects.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Tx } from "../../store/store.ts";
import { changeScores } from "../change-scores.ts";
import type { App } from "../context.ts";
import type { Events, Listeners } from "../hooks.ts";
import { admitToReview } from "../reviews/admit.ts";
import { byEvaluationKey, drawFor, evaluationKey, pendingEvaluation, schedule } from "./schedule.ts";

async function drawNewAnswers(
  app: App,
  tx: Tx,
  project: Project,
  { conversations }: Events["ingested"],
): Promise<void> {
  const answers = conversations.flatMap(({ scored }) => scored);
  if (answers.length === 0) return;
  const evaluators = await evaluatorsOf(tx, project.key, "withDeleted");
  const rows: EvaluationRow[] = [];
  for (const evaluator of evaluators.filter(({ enabled }) => enabled)) {
    for (const answer of answers) {
      const draw = answer.quiet ? undefined : drawFor(answer, evaluator);
      if (draw) rows.push(pendingEvaluation(answer, evaluator, draw, app.now()));
    }
  }
  await schedule(tx, rows);
  if (evaluators.length > 0) {
    // A grade was for the text that an answer had before.
    await deleteGrades(
      tx,
      answers.map(({ key }) => key),
    );
  }
  await admitToReview(app, tx, project, answers, "text", rows);
}

/**
 * An answer that is rated not helpful has the chance 1 from then on, whether it had been drawn or not. Taking the
 * rating back leaves that alone: "ever rated not helpful" does not depend on the draw, so the estimate stays unbiased.
 */
async function judgeNotHelpful(app: App, tx: Tx, project: Project, candidates: readonly AnswerRow[]): Promise<void> {
  const evaluators = await evaluatorsOf(tx, project.key, "enabled");
  if (evaluators.length === 0) return;
  const keys = candidates.map(({ key }) => key);
  const existing = byEvaluationKey(await evaluationsOf(tx, keys));
  const rows: EvaluationRow[] = [];
  for (const answer of candidates) {
    for (const evaluator of evaluators) {
      const draw = drawFor(answer, evaluator);
      const row = existing.get(evaluationKey({ answerKey: answer.key, evaluatorId: evaluator.id }));
      if (!draw || (row?.occasion === "not_helpful" && row.status !== "skipped")) continue;
      if (row && row.samples > 0) rows.push({ ...row, ...draw, drawChance: draw.chance });
      else rows.push(pendingEvaluation(answer, evaluator, draw, app.now()));
    }
  }
  if (rows.length > 0) await changeScores(tx, candidates, () => schedule(tx, rows));
}

export const evaluatorListeners: Listeners = {
  ingested: drawNewAnswers,

  async rescored(app, tx, project, { answers, cause }) {
    const rated = cause === "rating" ? answers.filter(({ rating }) => rating === "not_helpful") : [];
    if (rated.length > 0) await judgeNotHelpful(app, tx, project, rated);
    await admitToReview(app, tx, project, answers, "rules");
  },

  async textErased(_app, tx, _project, { answerKeys, cause }) {
    await eraseEvaluationText(tx, answerKeys);
    await deleteGrades(tx, answerKeys, cause === "personal" ? "all" : "ungraded");
  },

  answersDeleted: (_app, tx, _project, { answerKeys }) => deleteGrades(tx, answerKeys),
};
