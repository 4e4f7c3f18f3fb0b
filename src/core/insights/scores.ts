import { type ClusterSums, clusterEstimate, type Estimate, withinScale } from "../stats/cluster-mean.ts";
import type { ScoreSums } from "./measures.ts";

export function meanScore(sum: number, count: number): number | null {
  return count > 0 ? withinScale(sum / count) : null;
}

export function rulesClusters(sums: ScoreSums): ClusterSums {
  const { rulesClusters: clusters, rulesSum: sum, rulesCount: weight, rulesSS: ss, rulesSW: sw, rulesWW: ww } = sums;
  return { clusters, sum, weight, ss, sw, ww };
}

export function judgedClusters(sums: ScoreSums): ClusterSums {
  const {
    judgedClusters: clusters,
    judgedWeighted: sum,
    judgedWeight: weight,
    judgedSS: ss,
    judgedSW: sw,
    judgedWW: ww,
  } = sums;
  return { clusters, sum, weight, ss, sw, ww };
}

export interface ScoreSummary {
  answers: number;
  rulesMean: number | null;
  rulesCount: number;
  evaluatorMean: number | null;
  evaluatorCount: number;
  estimate: Estimate | null;
}

export function summarise(sums: ScoreSums): ScoreSummary {
  return {
    answers: sums.answers,
    rulesMean: meanScore(sums.rulesSum, sums.rulesCount),
    rulesCount: sums.rulesCount,
    evaluatorMean: meanScore(sums.judgedSum, sums.judgedCount),
    evaluatorCount: sums.judgedCount,
    estimate: clusterEstimate(judgedClusters(sums)),
  };
}

/** An answer's score: the mean of its evaluators' scores, else its rules score. */
export function answerScore(
  rulesScore: number | null,
  judged: readonly { score: number }[] | undefined,
): number | null {
  return judged?.length ? judged.reduce((sum, { score }) => sum + score, 0) / judged.length : rulesScore;
}
