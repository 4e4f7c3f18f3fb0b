import type { Anomaly, Definition } from "./rule.ts";

export const OUTCOMES = ["breach", "fine", "no_data", "too_few_samples", "too_little_history", "error"] as const;

/** A metric over one window. `samples` is null where the value needs none, as a count does not. */
export interface Reading {
  value: number | null;
  samples: number | null;
  /** Of its single samples, where that is known. */
  variance?: number;
}

export interface Assessment extends Reading {
  outcome: (typeof OUTCOMES)[number];
  /** What is usual at this time of day, for an anomaly rule. */
  expected: number | null;
  /** The nearer of the values past which the rule fires. */
  limit: number | null;
}

/** Makes the median absolute deviation estimate a standard deviation. */
const MAD_SCALE = 1.4826;
const ROUNDING = 1e-9;
/** The least deviation of a metric that has no scale, as a share of its usual value. */
const RELATIVE_DEVIATION = 0.05;

/** How many earlier days need a value. */
export function daysNeeded({ days }: Anomaly): number {
  return Math.min(days, 3);
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}

/** The centre and the spread of `values`, which come latest first. */
function usualOf(values: readonly number[], { method, days }: Anomaly): [centre: number, spread: number] {
  if (method === "mad") {
    const centre = median(values);
    return [centre, MAD_SCALE * median(values.map((value) => Math.abs(value - centre)))];
  }
  const decay = 1 - 2 / (days + 1);
  const weighted = (term: (value: number, weight: number) => number): number =>
    values.reduce((sum, value, age) => sum + decay ** age * term(value, decay ** age), 0);
  const weight = weighted(() => 1);
  const centre = weighted((value) => value) / weight;
  const freedom = weight - weighted((_, own) => own) / weight;
  return [centre, freedom > ROUNDING ? Math.sqrt(weighted((value) => (value - centre) ** 2) / freedom) : 0];
}

/** The standard error of the gap between a window's mean and the median of earlier ones. */
function chanceOf({ variance = 0, samples }: Reading, earlier: readonly Reading[]): number {
  // The window's own spread keeps one extreme value from firing a rule. The usual one serves where all values agree.
  const spread = Math.max(variance, median(earlier.map((each) => each.variance ?? 0)));
  return samples ? Math.sqrt((spread / samples) * (1 + Math.PI / 2 / earlier.length)) : 0;
}

/** Holds one window against its rule. `history` is the same window on each earlier day, the latest first. */
export function assess(
  { condition, minSamples }: Definition,
  reading: Reading,
  history: readonly Reading[],
): Assessment {
  const isEnough = ({ samples }: Reading): boolean => samples === null || samples >= minSamples;
  const { value } = reading;
  const unjudged = { ...reading, expected: null, limit: null };
  if (value === null) return { ...unjudged, outcome: "no_data" };
  if (!isEnough(reading)) return { ...unjudged, outcome: "too_few_samples" };

  const against = (limit: number, below: boolean, expected: number | null): Assessment => {
    const past = below ? limit - value : value - limit;
    return { ...reading, expected, limit, outcome: past > ROUNDING * Math.abs(limit) ? "breach" : "fine" };
  };
  if (condition.type === "threshold") return against(condition.value, condition.direction === "below", null);

  const earlier = history.filter((each) => isEnough(each) && each.value !== null);
  const values = earlier.map((each) => each.value as number);
  if (values.length < daysNeeded(condition)) return { ...unjudged, outcome: "too_little_history" };
  const [centre, spread] = usualOf(values, condition);
  const least = condition.minDeviation ?? RELATIVE_DEVIATION * Math.abs(centre);
  const margin =
    condition.deviations * Math.max(spread, least, condition.allowForChance ? chanceOf(reading, earlier) : 0);
  const below = condition.direction === "both" ? value < centre : condition.direction === "below";
  return against(below ? centre - margin : centre + margin, below, centre);
}
