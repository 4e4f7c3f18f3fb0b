import type { PairOutcome, TestResult } from "./types.ts";

const LEAST_PAIRS = 3;
const TOLERANCE = 5;

/** The quick check: a plain comparison of the two means. */
export function quickTest(outcomes: readonly PairOutcome[]): TestResult {
  const blocked = outcomes.indexOf("unfinished");
  if (blocked >= 0) return { verdict: null, read: blocked };
  const read = outcomes.length;
  const differences = outcomes.filter((outcome) => typeof outcome === "number");
  if (differences.length < LEAST_PAIRS) return { verdict: "cannot_tell", read };
  const mean = differences.reduce((sum, difference) => sum + difference, 0) / differences.length;
  return { verdict: mean < -TOLERANCE ? "worse" : mean > TOLERANCE ? "better" : "no_worse", read };
}
