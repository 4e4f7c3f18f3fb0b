import type { ResponseOf } from "../../api/endpoint.ts";
import type { getGrade, TrustView } from "../../api/evaluators.ts";
import { answerId } from "../../core/conversation/answer-id.ts";
import { found, UserError } from "../../core/errors.ts";
import { gradeOfScore } from "../../core/evaluators/scale.ts";
import { trustOf, worstDisagreements } from "../../core/evaluators/trust.ts";
import { sumsOver } from "../../core/insights/measures.ts";
import { judgedClusters, SUMMARY_MEASURES } from "../../core/insights/scores.ts";
import { answersByKey } from "../../store/answers.ts";
import { answerBatches } from "../../store/batches/conversations.ts";
import { turnsOf } from "../../store/conversations.ts";
import type { Evaluator } from "../../store/evaluators/evaluators.ts";
import {
  type EvaluatorVersion,
  type GradeWithScore,
  gradeById,
  gradesWithScores,
  randomScoredAnswers,
  ungraded,
} from "../../store/evaluators/grades.ts";
import { sumScores } from "../../store/rollups.ts";
import type { GradeRow } from "../../store/schema/evaluators.ts";
import { byScoreKey, notesOf, scoreKey } from "../../store/scoring/scores.ts";
import type { Reader } from "../../store/store.ts";
import { type Actor, type App, writeProject } from "../context.ts";
import { newId } from "../ids.ts";
import { loadSnapshot } from "../scoring/answer-subject.ts";
import { gradesAnswers } from "./judge.ts";
import { requireEvaluator } from "./manage.ts";

const MAX_DISAGREEMENTS = 10;
const PREVIEW_LENGTH = 300;
const ALL_DAYS = { from: "0000-01-01", to: "9999-12-31" };

const versionOf = ({ projectKey, id, version }: Evaluator): EvaluatorVersion => ({
  projectKey,
  evaluatorId: id,
  version: String(version),
});

export async function openBatch(reader: Reader, projectKey: number, evaluatorId: string): Promise<{ id: string }[]> {
  const evaluator = await requireEvaluator(reader, projectKey, evaluatorId);
  return (await ungraded(reader, versionOf(evaluator))).map(({ id }) => ({ id }));
}

/** What is still ungraded stays in the batch, since leaving out the hard ones would make it less than random. */
export async function drawBatch(app: App, projectKey: number, id: string, size: number): Promise<{ id: string }[]> {
  const evaluator = await requireEvaluator(app.store, projectKey, id);
  if (!gradesAnswers(evaluator))
    throw new UserError("unprocessable", "Only an evaluator that grades answers can be graded by hand.");
  const of = versionOf(evaluator);
  const drawn = await randomScoredAnswers(app.store.slow, of, size);
  return writeProject(app, projectKey, async (tx) => {
    const room = Math.max(0, size - (await ungraded(tx, of)).length);
    const answers = (await answersByKey(tx, drawn.slice(0, room))).filter((answer) => answer.conversationId !== null);
    const rows = answers.map(
      ({ key }): GradeRow => ({
        ...of,
        ...{ id: newId("gr"), answerKey: key, grade: null, gradedBy: null, drawnAt: app.now(), gradedAt: null },
      }),
    );
    await tx.insertMany("grades", rows, { key: ["answerKey", "evaluatorId", "version"], action: "ignore" });
    const batch = await openBatch(tx, projectKey, id);
    if (batch.length > 0) return batch;
    throw new UserError("unprocessable", "This version of the evaluator has scored no answer that is still ungraded.");
  });
}

/** It names neither the answer nor any score, so that the grade is given blind. */
export async function answerToGrade(app: App, projectKey: number, id: string): Promise<ResponseOf<typeof getGrade>> {
  const { answerKey, grade } = found(await gradeById(app.store, projectKey, id), `grade ${id}`);
  const [row] = await answersByKey(app.store, [answerKey]);
  const { snapshot } = found(row && (await loadSnapshot(app.store, row)), `text for grade ${id}`);
  const { agent, source, question, earlierTurns, toolFindings, facts, answer, instructions, tools } = snapshot;
  return { id, grade, instructions, tools, agent, source, question, earlierTurns, toolFindings, facts, answer };
}

export function giveGrade(app: App, projectKey: number, actor: Actor, id: string, grade: number): Promise<void> {
  return writeProject(app, projectKey, async (tx) => {
    const row = found(await gradeById(tx, projectKey, id), `grade ${id}`);
    if (row.gradedBy !== null && row.gradedBy !== actor.id) {
      throw new UserError("conflict", "Someone else has already graded this answer.");
    }
    const graded = { ...row, grade, gradedBy: actor.id, gradedAt: app.now() };
    await tx.insertMany("grades", [graded], { key: ["projectKey", "id"], action: "replace" });
  });
}

async function disagreementViews(
  reader: Reader,
  evaluatorId: string,
  worst: readonly GradeWithScore[],
): Promise<TrustView["disagreements"]> {
  const keys = worst.map(({ answerKey }) => answerKey);
  const shown = new Map<number, { answerId: string; question: string }>();
  for (const answers of await answerBatches(reader, await answersByKey(reader, keys))) {
    for (const {
      answer: { key, conversationId, number },
      turn,
    } of await turnsOf(reader, answers)) {
      const question = turn.question.slice(0, PREVIEW_LENGTH).toWellFormed();
      if (conversationId) shown.set(key, { answerId: answerId(conversationId, number), question });
    }
  }
  const notes = byScoreKey(await notesOf(reader, keys));
  return worst.flatMap(({ answerKey, grade, firstScore }) => {
    const about = shown.get(answerKey);
    if (!about) return [];
    return {
      ...about,
      grade,
      judgeGrade: gradeOfScore(firstScore),
      reason: notes.get(scoreKey({ subjectKey: answerKey, metric: evaluatorId }))?.reason ?? null,
    };
  });
}

export async function readTrust(app: App, projectKey: number, id: string): Promise<TrustView> {
  const { slow } = app.store;
  const evaluator = await requireEvaluator(app.store, projectKey, id);
  const of = versionOf(evaluator);
  const graded = await gradesWithScores(slow, of);
  const scorers = await sumScores(slow, { projectKey, tags: [], days: ALL_DAYS }, "scorer", ["value"]);
  const sums = sumsOver(
    SUMMARY_MEASURES,
    scorers.filter(({ value }) => value === `${id}@${of.version}`),
  );
  return {
    version: evaluator.version,
    scored: sums.judgedCount,
    ungraded: (await ungraded(app.store, of)).length,
    ...trustOf(graded, judgedClusters(sums)),
    disagreements: await disagreementViews(app.store, id, worstDisagreements(graded, MAX_DISAGREEMENTS)),
  };
}
