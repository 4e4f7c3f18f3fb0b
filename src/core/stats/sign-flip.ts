import { type PairedTest, SIGNIFICANCE } from "./mcnemar.ts";
import { seededRandom } from "./random.ts";

const SEED = 1;
/** Up to this many pairs every flip is tried. */
const EXACT_PAIRS = 16;
const BLOCK = 8;

/** The sum and the size of many subsets of `values`: all of them, or a seeded sample that starts with the empty one. */
function subsets(values: Float64Array): { sums: Float64Array; sizes: Uint32Array } {
  const exact = values.length <= EXACT_PAIRS;
  const draws = exact ? 2 ** values.length : values.length <= 2000 ? 2 ** EXACT_PAIRS : 2 ** 13;
  const sums = new Float64Array(draws);
  const sizes = new Uint32Array(draws);
  const random = seededRandom(SEED);
  // Eight values at a time, from a table of their subsets, so that one random number settles eight signs.
  const blockSums = new Float64Array(2 ** BLOCK);
  const blockSizes = new Uint8Array(2 ** BLOCK);
  for (let start = 0; start < values.length; start += BLOCK) {
    let choices = 1;
    for (const value of values.subarray(start, start + BLOCK)) {
      for (let choice = 0; choice < choices; choice++) {
        blockSums[choices + choice] = (blockSums[choice] as number) + value;
        blockSizes[choices + choice] = (blockSizes[choice] as number) + 1;
      }
      choices *= 2;
    }
    for (let draw = 1; draw < draws; draw++) {
      const choice = exact ? (draw >> start) % choices : Math.floor(random() * choices);
      (sums[draw] as number) += blockSums[choice] as number;
      (sizes[draw] as number) += blockSizes[choice] as number;
    }
  }
  return { sums, sizes };
}

/**
 * The sign-flip test of paired differences. Flipping a subset lowers the total just when that subset's mean is above 0,
 * so the p-value and the interval are both read from the subsets' means, and cannot disagree. Under six pairs nothing
 * can be ruled out, and the interval is null.
 */
export function signFlip(differences: readonly number[]): PairedTest {
  // Neither the order of the pairs nor which side is called A may change the result.
  const sign = differences.reduce((sum, difference) => sum + difference, 0) < 0 ? -1 : 1;
  const values = Float64Array.from(differences, (difference) => sign * difference).sort();
  const rounding = 1e-12 * values.reduce((sum, value) => sum + Math.abs(value), 0);
  const { sums, sizes } = subsets(values);
  const means = sums
    .map((sum, draw) => (sizes[draw] && Math.abs(sum) <= rounding ? 0 : sum / (sizes[draw] as number)))
    .filter((mean) => !Number.isNaN(mean))
    .sort();
  const empty = sums.length - means.length;
  const tail = empty + Math.min(means.filter((mean) => mean <= 0).length, means.filter((mean) => mean >= 0).length);
  const p = Math.min(1, (2 * tail) / sums.length);
  const outside = Math.ceil((SIGNIFICANCE / 2) * sums.length) - 1 - empty;
  if (outside < 0) return { p, low: null, high: null };
  const ends = [means[outside], means[means.length - 1 - outside]].map((end) => sign * (end as number) + 0);
  return { p, low: Math.min(...ends), high: Math.max(...ends) };
}
