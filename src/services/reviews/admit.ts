import { answerId } from "../../core/conversation/answer-id.ts";
import { groupBy } from "../../core/group-by.ts";
import { type ReviewCause, reviewCause } from "../../core/review/cause.ts";
import { failedRuleBits, patternKey } from "../../core/review/pattern.ts";
import { isDrawn } from "../../core/stats/hash-draw.ts";
import type { Project } from "../../store/projects.ts";
import { deleteReviews, reviewsOf, saveReviews } from "../../store/reviews/queue.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { ReviewRow } from "../../store/schema/reviews.ts";
import { scoresOf } from "../../store/scoring/scores.ts";
import type { Tx } from "../../store/store.ts";
import type { App } from "../context.ts";
import { newId } from "../ids.ts";

export const UNDECIDED = {
  status: "waiting",
  decisionId: null,
  deciderId: null,
  deciderName: null,
  note: null,
  grade: null,
} as const satisfies Partial<ReviewRow>;

function waitingReview(answer: AnswerRow, cause: ReviewCause, before: ReviewRow | undefined, now: number): ReviewRow {
  const { key: answerKey, projectKey, conversationKey, agent, environment, source, tags } = answer;
  return {
    ...{ answerKey, projectKey, conversationKey, cause, agent, environment, source, tags },
    id: before?.id ?? newId("rv"),
    failedRules: failedRuleBits(answer),
    pattern: patternKey(answer),
    listedAt: answer.at,
    createdAt: before?.createdAt ?? now,
    ...UNDECIDED,
  };
}

/** `text`: it is new or was rewritten. `judged`: an evaluator is through with it. `rules`: its rules score changed. */
type Change = "text" | "judged" | "rules";

/**
 * Brings the queue into line with these answers: each comes to review if it has a cause, and leaves if it waits for
 * one that no longer holds. A decided review stays as it is.
 */
export async function admitToReview(
  app: App,
  tx: Tx,
  project: Project,
  changed: readonly AnswerRow[],
  change: Change,
): Promise<void> {
  const answers = changed.filter((answer) => answer.conversationId !== null);
  if (answers.length === 0) return;
  const { reviewThreshold, randomReviewPercent } = project.settings;
  const keys = answers.map((answer) => answer.key);
  const reviews = new Map((await reviewsOf(tx, keys)).map((review) => [review.answerKey, review]));
  const evaluations = groupBy(
    (await scoresOf(tx, keys)).filter(({ kind }) => kind === "grade"),
    (row) => row.subjectKey,
  );

  const waiting: ReviewRow[] = [];
  const withdrawn: number[] = [];
  for (const answer of answers) {
    const review = reviews.get(answer.key);
    if (review && review.status !== "waiting") continue;
    const own = evaluations.get(answer.key) ?? [];
    const standing = {
      rating: answer.rating,
      rulesScore: answer.rulesScore,
      scores: own.flatMap((row) => row.value ?? []),
      pending: own.some((row) => row.status === "pending" && row.skipped === null && row.value === null),
    };
    const drawn =
      change !== "rules" &&
      randomReviewPercent > 0 &&
      isDrawn(randomReviewPercent, answerId(answer.conversationId as string, answer.number), "review");
    const cause = reviewCause(standing, reviewThreshold, drawn, change === "text" ? undefined : review?.cause);
    if (cause) waiting.push(waitingReview(answer, cause, review, app.now()));
    else if (review) withdrawn.push(answer.key);
  }
  await saveReviews(tx, waiting);
  await deleteReviews(tx, withdrawn);
}
