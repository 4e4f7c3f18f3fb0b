import { agreement, cohensKappa, confusionTable } from "../stats/agreement.ts";
import { type ClusterSums, clusterEstimate, clusterVariance, type Estimate } from "../stats/cluster-mean.ts";
import { labelledMean, predictionPoweredMean } from "../stats/prediction-powered.ts";
import { GRADES, gradeOfScore, scoreOfGrade } from "./scale.ts";

/** A randomly drawn answer that a person graded 1–5 without seeing the judge's first score. */
export interface GradedAnswer {
  grade: number;
  firstScore: number;
  chance: number;
}

export interface Trust {
  graded: number;
  agreement: number | null;
  agreementWithinOne: number | null;
  kappa: number | null;
  /** A row for each of the reviewers' grades, a column for each of the judge's. */
  confusion: number[][];
  judgeMean: Estimate | null;
  gradesMean: Estimate | null;
  correctedMean: Estimate | null;
}

/** How far reviewers agree with a judge, and its mean corrected by their grades. `judged` covers all that it scored. */
export function trustOf(graded: readonly GradedAnswer[], judged: ClusterSums): Trust {
  const confusion = confusionTable(
    graded.map(({ grade, firstScore }) => [grade - 1, gradeOfScore(firstScore) - 1] as const),
    GRADES.length,
  );
  const labelled = graded.map(({ grade, firstScore, chance }) => ({
    label: scoreOfGrade(grade),
    predicted: firstScore,
    weight: 1 / chance,
  }));
  const judgeMean = clusterEstimate(judged);
  return {
    graded: graded.length,
    agreement: agreement(confusion),
    agreementWithinOne: agreement(confusion, 1),
    kappa: cohensKappa(confusion),
    confusion,
    judgeMean,
    gradesMean: labelledMean(labelled),
    correctedMean:
      judgeMean && predictionPoweredMean(labelled, { mean: judgeMean.mean, variance: clusterVariance(judged) ?? 0 }),
  };
}

/** Those that lie furthest apart, the worst first. */
export function worstDisagreements<T extends GradedAnswer>(graded: readonly T[], limit: number): T[] {
  const gap = ({ grade, firstScore }: T): number => Math.abs(grade - gradeOfScore(firstScore));
  return graded
    .filter((each) => gap(each) > 0)
    .sort((a, b) => gap(b) - gap(a))
    .slice(0, limit);
}
