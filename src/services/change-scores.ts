import { clusterStart, RollupDelta } from "../core/insights/rollup-delta.ts";
import { answerScore } from "../core/insights/scores.ts";
import { answersOfClusters, saveScores } from "../store/answer-scores.ts";
import { judgementsOf } from "../store/answers.ts";
import { applyDelta } from "../store/rollups.ts";
import type { AnswerRow } from "../store/schema/conversations.ts";
import type { Tx } from "../store/store.ts";

type AnswerRef = Pick<AnswerRow, "key" | "projectKey" | "conversationKey" | "number">;

/**
 * Runs `change`, which may update or delete these answers' rows and their evaluations, and brings each answer's `score`
 * and the rollups into line with it. Gives those of the answers that remain, as they are afterwards.
 */
export async function changeScores(
  tx: Tx,
  answers: readonly AnswerRef[],
  change: () => Promise<void>,
): Promise<AnswerRow[]> {
  const clusters = new Map(
    answers.map((answer) => [`${answer.conversationKey}:${clusterStart(answer.number)}`, answer]),
  );
  const delta = new RollupDelta();
  const count = async (sign: 1 | -1): Promise<{ answer: AnswerRow; score: number | null }[]> => {
    const rows = await answersOfClusters(tx, [...clusters.values()]);
    const judgements = await judgementsOf(tx, rows);
    delta.addAnswers(rows, judgements, sign);
    return rows.map((answer) => ({ answer, score: answerScore(answer.rulesScore, judgements.get(answer.key)) }));
  };

  await count(-1);
  await change();
  const keys = new Set(answers.map((answer) => answer.key));
  const changed = (await count(1)).filter(({ answer }) => keys.has(answer.key));
  await saveScores(
    tx,
    changed.flatMap(({ answer, score }) => (score === answer.score ? [] : { key: answer.key, score })),
  );
  if (answers[0]) await applyDelta(tx, answers[0].projectKey, delta);
  return changed.map(({ answer, score }) => ({ ...answer, score }));
}
