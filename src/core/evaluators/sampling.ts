import type { Rating } from "../conversation/types.ts";
import { isDrawn } from "../stats/hash-draw.ts";

/** Why an answer is judged: drawn as it arrived, rated not helpful, or drawn by "score past answers". */
export type Occasion = "sample" | "not_helpful" | "past";

export interface Draw {
  chance: number;
  occasion: Occasion;
}

/** Whether an evaluator that samples this share judges the answer, and with what chance. */
export function drawAnswer(
  answer: { id: string; rating: Rating | null },
  evaluatorId: string,
  percent: number,
): Draw | undefined {
  if (answer.rating === "not_helpful") return { chance: 1, occasion: "not_helpful" };
  return isDrawn(percent, answer.id, evaluatorId) ? { chance: percent / 100, occasion: "sample" } : undefined;
}

/**
 * Where some drawn answers were skipped, those that were judged stand for them too. Otherwise a day that ran out of
 * budget would lean towards its not-helpful answers, which are judged for longer.
 */
export function chanceAfterSkips(drawChance: number, drawn: number, skipped: number): number {
  return skipped < drawn ? (drawChance * (drawn - skipped)) / drawn : drawChance;
}
