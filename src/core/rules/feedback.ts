import type { Rating } from "../conversation/types.ts";

/** One "not helpful" decides, however many others found the answer helpful. */
export function decidingRating(ratings: readonly Rating[]): Rating | undefined {
  return ratings.includes("not_helpful") ? "not_helpful" : ratings[0];
}

export function feedback(rating: Rating | null | undefined): { score: number | null; finding: string } {
  if (!rating) return { score: null, finding: "Not rated." };
  return rating === "helpful" ? { score: 100, finding: "Rated helpful." } : { score: 0, finding: "Rated not helpful." };
}
