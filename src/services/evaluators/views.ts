import type { Evaluation } from "../../api/evaluators.ts";
import { readScorings } from "../../core/evaluators/scorings.ts";
import { SKIP_REASONS, type SkipCause } from "../../core/evaluators/skips.ts";
import type { StoredTurn } from "../../store/conversations.ts";
import { evaluationsOf } from "../../store/evaluators/evaluations.ts";
import { type Evaluator, evaluatorsOf } from "../../store/evaluators/evaluators.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Reader } from "../../store/store.ts";
import { readsSource } from "./manage.ts";
import { byEvaluationKey, drawFor, evaluationKey } from "./schedule.ts";

const ARRIVED_EARLIER = "Not drawn: the evaluator was not sampling such answers when this one arrived.";

function drawnView({ id: evaluatorId, name: evaluatorName }: Evaluator, row: EvaluationRow): Evaluation {
  const { status, score, samples, skipped, chance, model, inputTokens, outputTokens } = row;
  return {
    ...{ evaluatorId, evaluatorName, status, score, samples },
    reason: skipped ? SKIP_REASONS[skipped] : row.reason,
    ...{ skipped, chance, model },
    version: Number(row.version),
    usage: model === null ? null : { inputTokens, outputTokens },
    scorings: readScorings(row.replies),
  };
}

function undrawnView(evaluator: Evaluator, { answer, turn }: StoredTurn): Evaluation {
  const skipped: SkipCause =
    !turn.captured || turn.stepsMissing ? "not_captured" : answer.quiet ? "imported" : "not_drawn";
  return {
    ...{ evaluatorId: evaluator.id, evaluatorName: evaluator.name, status: "skipped", score: null, samples: 0 },
    reason: skipped === "not_drawn" && drawFor(answer, evaluator) ? ARRIVED_EARLIER : SKIP_REASONS[skipped],
    ...{ skipped, chance: null, model: null, version: null, usage: null, scorings: [] },
  };
}

/** Gives each of these answers' evaluations: all that it has, and for each other enabled evaluator why it has none. */
export async function loadEvaluationViews(
  reader: Reader,
  projectKey: number,
  answerKeys: readonly number[],
): Promise<(stored: StoredTurn) => Evaluation[]> {
  const evaluators = await evaluatorsOf(reader, projectKey, "withDeleted");
  const rows = byEvaluationKey(evaluators.length > 0 ? await evaluationsOf(reader, answerKeys) : []);
  return (stored) =>
    evaluators.flatMap((evaluator) => {
      const row = rows.get(evaluationKey({ answerKey: stored.answer.key, evaluatorId: evaluator.id }));
      if (row) return drawnView(evaluator, row);
      return evaluator.enabled && readsSource(evaluator, stored.answer.source) ? undrawnView(evaluator, stored) : [];
    });
}
