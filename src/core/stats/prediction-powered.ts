import { type Estimate, tQuantile975, withinScale } from "./cluster-mean.ts";

/** A randomly drawn answer with both scores, each 0–100. */
export interface LabelledScore {
  label: number;
  predicted: number;
  /** 1 / its chance of having been judged. */
  weight: number;
}

/** The judge's mean over all that it scored, of which the labelled answers are a random part. */
export interface PredictedMean {
  mean: number;
  variance: number;
}

type Measure = (item: LabelledScore) => number;

function weightedMean(items: readonly LabelledScore[], measure: Measure): number {
  let [sum, weight] = [0, 0];
  for (const item of items) {
    sum += item.weight * measure(item);
    weight += item.weight;
  }
  return sum / weight;
}

function covariance(items: readonly LabelledScore[], a: Measure, b: Measure): number {
  const [meanA, meanB] = [weightedMean(items, a), weightedMean(items, b)];
  return weightedMean(items, (item) => (a(item) - meanA) * (b(item) - meanB));
}

/** The mean of `measure` moved by `shift`, with a 95% interval. `fitted` counts the parameters taken from the items. */
function estimateOf(
  items: readonly LabelledScore[],
  measure: Measure,
  shift: PredictedMean,
  fitted: number,
): Estimate | null {
  if (items.length === 0) return null;
  const own = weightedMean(items, measure);
  const mean = withinScale(own + shift.mean);
  const freedom = items.length - fitted;
  if (freedom < 1) return { mean, low: null, high: null };
  const weight = items.reduce((sum, item) => sum + item.weight, 0);
  const squares = items.reduce((sum, item) => sum + ((item.weight * (measure(item) - own)) / weight) ** 2, 0);
  const margin = tQuantile975(freedom) * Math.sqrt((squares * items.length) / freedom + shift.variance);
  return { mean, low: withinScale(mean - margin), high: withinScale(mean + margin) };
}

const label: Measure = (item) => item.label;
const predicted: Measure = (item) => item.predicted;

/** The mean of the labels, with no help from the judge. */
export function labelledMean(items: readonly LabelledScore[]): Estimate | null {
  return estimateOf(items, label, { mean: 0, variance: 0 }, 1);
}

/**
 * PPI++: the mean that labelling every answer would give. It is λ times the judge's mean over all answers, plus the
 * labelled answers' mean of label − λ · prediction. λ (0–1) is chosen for the least variance, so a judge that tells
 * nothing leaves the labels' own mean.
 */
export function predictionPoweredMean(items: readonly LabelledScore[], all: PredictedMean): Estimate | null {
  const spread = items.length > 2 ? covariance(items, predicted, predicted) : 0;
  const slope = spread > 1e-9 ? covariance(items, label, predicted) / spread : 0;
  const lambda = Math.min(1, Math.max(0, slope));
  // The labelled answers are among all the judged ones, which is where the term in `slope` comes from.
  const shift = { mean: lambda * all.mean, variance: lambda * (2 * slope - lambda) * all.variance };
  return estimateOf(items, (item) => item.label - lambda * item.predicted, shift, lambda > 0 ? 2 : 1);
}
