import { type ClusterSums, clusterEstimate, clusterVariance, type Estimate } from "../stats/cluster-mean.ts";
import { type LabelledScore, labelledMean, predictionPoweredMean } from "../stats/prediction-powered.ts";

/** A stratum with fewer grades is joined to the one before it. */
const FEWEST_IN_STRATUM = 3;
const Z = 1.959964;

/**
 * Scores that all had the same chance of being graded, with the graded ones among them. Each batch is drawn from what
 * was there at the time, so older scores have had more chances than newer ones.
 */
export interface Stratum {
  judged: ClusterSums & { count: number };
  graded: LabelledScore[];
}

export interface Correction {
  /** The judge's own mean over the same scores. */
  judgeMean: Estimate | null;
  gradesMean: Estimate | null;
  correctedMean: Estimate | null;
}

function join(a: Stratum, b: Stratum): Stratum {
  const judged = { ...a.judged };
  for (const name of ["count", "clusters", "sum", "weight", "ss", "sw", "ww"] as const) judged[name] += b.judged[name];
  return { judged, graded: [...a.graded, ...b.graded] };
}

function weighted(strata: readonly Stratum[]): LabelledScore[] {
  const joined: Stratum[] = [];
  for (const stratum of strata) {
    const last = joined.at(-1);
    if (last && Math.min(last.graded.length, stratum.graded.length) < FEWEST_IN_STRATUM) {
      joined[joined.length - 1] = join(last, stratum);
    } else joined.push(stratum);
  }
  return joined.flatMap(({ judged, graded }) => {
    const own = graded.reduce((sum, { weight }) => sum + weight, 0);
    return graded.map((item) => ({ ...item, weight: (item.weight * judged.weight) / own }));
  });
}

/**
 * A judge's mean, corrected by grades that are a random sample of its scores, or cover them all. `top` is the best
 * value: 100 for grades, and 1 for passes.
 */
export function correctionOf(strata: readonly Stratum[], top: number): Correction {
  const [first, ...rest] = strata;
  const all = first && rest.reduce(join, first).judged;
  if (!all || all.weight <= 0) return { judgeMean: null, gradesMean: null, correctedMean: null };
  // The estimators work in points from 0 to 100.
  const points = 100 / top;
  const sums = { ...all, sum: all.sum * points, sw: all.sw * points, ss: all.ss * points ** 2 };
  const items = weighted(strata).map((item) => ({
    ...item,
    label: item.label * points,
    predicted: item.predicted * points,
  }));
  // A few passes can all agree by luck. Two imagined disagreements keep the interval from shrinking to nothing.
  const doubt = top === 1 ? (2 * (1 - Math.min(1, items.length / all.count)) * (Z * 100) ** 2) / items.length ** 2 : 0;
  const shown = (estimate: Estimate | null, extra: number): Estimate | null => {
    if (!estimate) return null;
    const { mean, low, high } = estimate;
    return {
      mean: mean / points,
      low: low === null ? null : Math.max(0, mean - Math.sqrt((mean - low) ** 2 + extra)) / points,
      high: high === null ? null : Math.min(100, mean + Math.sqrt((high - mean) ** 2 + extra)) / points,
    };
  };
  const judge = { mean: sums.sum / sums.weight, variance: clusterVariance(sums) ?? 0 };
  return {
    judgeMean: shown(clusterEstimate(sums), 0),
    gradesMean: shown(labelledMean(items), doubt),
    correctedMean: shown(predictionPoweredMean(items, judge), doubt),
  };
}
