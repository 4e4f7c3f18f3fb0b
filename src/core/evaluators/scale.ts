export const GRADES = [1, 2, 3, 4, 5] as const;

/** 1–5 is read as 0, 25, 50, 75, 100. */
export const scoreOfGrade = (grade: number): number => (grade - 1) * 25;
export const gradeOfScore = (score: number): number => Math.round(score / 25) + 1;

/** A first score below the review threshold is taken once more, and the mean of the two counts. */
export function needsAnotherScoring(scores: readonly number[], threshold: number): boolean {
  return scores.length === 1 && (scores[0] as number) < threshold;
}

export const meanOfScorings = (scores: readonly number[]): number =>
  scores.reduce((sum, score) => sum + score, 0) / scores.length;
