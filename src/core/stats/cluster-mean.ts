/** Sums over clusters, where S is one cluster's weighted sum of scores and W its weight. */
export interface ClusterSums {
  clusters: number;
  /** ΣS and ΣW. */
  sum: number;
  weight: number;
  /** ΣS², ΣSW and ΣW². */
  ss: number;
  sw: number;
  ww: number;
}

export interface Estimate {
  mean: number;
  low: number | null;
  high: number | null;
}

/** The variance of the weighted mean, by linearising the ratio ΣS / ΣW. Null with fewer than two clusters. */
export function clusterVariance({ clusters, sum, weight, ss, sw, ww }: ClusterSums): number | null {
  if (clusters < 2) return null;
  const mean = sum / weight;
  const residuals = Math.max(0, ss - 2 * mean * sw + mean * mean * ww);
  return ((clusters / (clusters - 1)) * residuals) / (weight * weight);
}

const T_QUANTILES = [12.7062, 4.3027, 3.1824, 2.7764];
const Z = 1.959964;

/** The 97.5% point of Student's t: from a table, then by the Cornish–Fisher expansion, which is within 0.002. */
export function tQuantile975(degreesOfFreedom: number): number {
  const n = Math.max(1, degreesOfFreedom);
  return (
    T_QUANTILES[Math.floor(n) - 1] ??
    Z +
      (Z ** 3 + Z) / (4 * n) +
      (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * n ** 2) +
      (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / (384 * n ** 3) +
      (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / (92160 * n ** 4)
  );
}

/** Sums that were added to and taken from can be off in their last digits. */
export const withinScale = (score: number): number => Math.min(100, Math.max(0, score));

/** The weighted mean of 0–100 scores with its 95% interval, or null without data. */
export function clusterEstimate(sums: ClusterSums): Estimate | null {
  if (sums.clusters < 1) return null;
  const mean = withinScale(sums.sum / sums.weight);
  const variance = clusterVariance(sums);
  if (variance === null) return { mean, low: null, high: null };
  const margin = tQuantile975(sums.clusters - 1) * Math.sqrt(variance);
  return { mean, low: withinScale(mean - margin), high: withinScale(mean + margin) };
}
