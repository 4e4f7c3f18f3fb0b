import { answerId } from "../../core/conversation/answer-id.ts";
import { type Draw, drawAnswer, type Occasion } from "../../core/evaluators/sampling.ts";
import { saveEvaluations } from "../../store/evaluators/evaluations.ts";
import type { Evaluator } from "../../store/evaluators/evaluators.ts";
import type { NewJob } from "../../store/jobs/types.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Tx } from "../../store/store.ts";
import { readsSource } from "./manage.ts";

export const EVALUATE_JOB = "evaluate";

/** A backlog of past answers never holds up new ones, nor those an answer that a user complained of. */
const PRIORITIES: Record<Occasion, number> = { not_helpful: 0, sample: 1, past: 5 };

type Pair = Pick<EvaluationRow, "answerKey" | "evaluatorId">;

/** Also the key of its job. */
export const evaluationKey = ({ answerKey, evaluatorId }: Pair): string => `${answerKey}:${evaluatorId}`;

export function readEvaluationKey(key: string): Pair {
  const [answerKey, evaluatorId = ""] = key.split(":");
  return { answerKey: Number(answerKey), evaluatorId };
}

export const byEvaluationKey = (rows: readonly EvaluationRow[]): Map<string, EvaluationRow> =>
  new Map(rows.map((row) => [evaluationKey(row), row]));

export function drawFor(answer: AnswerRow, evaluator: Evaluator, percent = evaluator.samplePercent): Draw | undefined {
  if (answer.conversationId === null || !readsSource(evaluator, answer.source)) return undefined;
  const id = answerId(answer.conversationId, answer.number);
  return drawAnswer({ id, rating: answer.rating }, evaluator.id, percent);
}

export function pendingEvaluation(answer: AnswerRow, evaluator: Evaluator, draw: Draw, now: number): EvaluationRow {
  // biome-ignore format: a table reads better in rows.
  return {
    answerKey: answer.key, evaluatorId: evaluator.id, projectKey: answer.projectKey, version: String(evaluator.version),
    status: "pending", score: null, firstScore: null, samples: 0, chance: draw.chance, drawChance: draw.chance,
    occasion: draw.occasion, skipped: null, reason: null, model: null, inputTokens: 0, outputTokens: 0, replies: null,
    updatedAt: now,
  };
}

/** Saves the rows, with a job for each pending one. */
export async function schedule(tx: Tx, rows: readonly EvaluationRow[]): Promise<void> {
  await saveEvaluations(tx, rows);
  const pending = rows.filter((row) => row.status === "pending");
  await tx.enqueue(
    pending.map(
      (row): NewJob => ({
        projectKey: row.projectKey,
        kind: EVALUATE_JOB,
        key: evaluationKey(row),
        priority: PRIORITIES[row.occasion],
      }),
    ),
  );
}
