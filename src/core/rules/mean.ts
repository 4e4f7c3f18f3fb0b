import { RULE_KEYS } from "./registry.ts";
import type { RuleScores } from "./types.ts";

/** The rules score: the mean of the rules that apply. */
export function rulesMean(rules: RuleScores): number | null {
  let sum = 0;
  let count = 0;
  for (const key of RULE_KEYS) {
    const score = rules[key];
    if (score === null) continue;
    sum += score;
    count += 1;
  }
  return count === 0 ? null : sum / count;
}
