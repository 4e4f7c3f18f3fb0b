import type { Rating } from "../conversation/types.ts";

export const REVIEW_CAUSES = ["low_score", "not_helpful", "random"] as const;
export type ReviewCause = (typeof REVIEW_CAUSES)[number];

export const REVIEW_STATUSES = ["waiting", "accepted", "rejected"] as const;
export type ReviewStatus = (typeof REVIEW_STATUSES)[number];

export interface Standing {
  rating: Rating | null;
  rulesScore: number | null;
  /** The final scores of its evaluators. */
  scores: readonly number[];
  /** An evaluator has yet to finish. */
  pending: boolean;
}

/** What is wrong with an answer, the weightiest first. */
function faultsOf({ rating, rulesScore, scores, pending }: Standing, threshold: number): ReviewCause[] {
  const low =
    scores.length > 0
      ? scores.some((score) => score < threshold)
      : !pending && rulesScore !== null && rulesScore < threshold;
  const faults: ReviewCause[] = [];
  if (rating === "not_helpful") faults.push("not_helpful");
  if (low) faults.push("low_score");
  return faults;
}

/**
 * The cause for which an undecided answer waits in the queue, if any. It keeps the cause that it `waitsFor` while that
 * holds. `drawn` says whether it is in the random share, which takes only answers that nothing else will bring.
 */
export function reviewCause(
  standing: Standing,
  threshold: number,
  drawn: boolean,
  waitsFor?: ReviewCause,
): ReviewCause | undefined {
  const faults = faultsOf(standing, threshold);
  if (waitsFor && (faults.includes(waitsFor) || (waitsFor === "low_score" && standing.pending))) return waitsFor;
  return faults[0] ?? (waitsFor === "random" || (drawn && !standing.pending) ? "random" : undefined);
}
