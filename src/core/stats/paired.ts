import { mcnemar, SIGNIFICANCE } from "./mcnemar.ts";
import { signFlip } from "./sign-flip.ts";

/** One record's outcome, with the key that pairs it. Higher is better; yes is 1 and no is 0. */
export interface Observation {
  key: string;
  value: number;
}

/** B against A. */
export interface PairedComparison {
  pairs: number;
  meanA: number;
  meanB: number;
  /** meanB − meanA, which `low` and `high` enclose with 95% confidence. */
  difference: number;
  improved: number;
  worsened: number;
  p: number;
  low: number | null;
  high: number | null;
  verdict: "better" | "worse" | "no_clear_change";
  test: "mcnemar" | "sign_flip";
  /** The keys that the other side lacks. */
  onlyInA: string[];
  onlyInB: string[];
}

function meansByKey(observations: Iterable<Observation>): Map<string, number> {
  const totals = new Map<string, { sum: number; count: number }>();
  for (const { key, value } of observations) {
    const { sum, count } = totals.get(key) ?? { sum: 0, count: 0 };
    totals.set(key, { sum: sum + value, count: count + 1 });
  }
  return new Map(Array.from(totals, ([key, { sum, count }]) => [key, sum / count]));
}

/** The same repeats, averaged in another order, can differ in their last digits. */
function differenceOf([a, b]: readonly [number, number]): number {
  return Math.abs(b - a) <= 1e-12 * Math.abs(a) ? 0 : b - a;
}

/** Pairs two sets of outcomes by key, averaging the repeats of a key. Null where no key is on both sides. */
export function comparePaired(a: Iterable<Observation>, b: Iterable<Observation>): PairedComparison | null {
  const [inA, inB] = [meansByKey(a), meansByKey(b)];
  const pairs = [...inA].flatMap(([key, value]) => (inB.has(key) ? [[value, inB.get(key) as number] as const] : []));
  if (pairs.length === 0) return null;
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / pairs.length;
  const differences = pairs.map(differenceOf);
  const difference = mean(differences);
  const improved = differences.filter((each) => each > 0).length;
  const worsened = differences.filter((each) => each < 0).length;
  const yesOrNo = pairs.every((pair) => pair.every((value) => value === 0 || value === 1));
  const test = yesOrNo ? mcnemar(improved, worsened, pairs.length) : signFlip(differences);
  return {
    pairs: pairs.length,
    meanA: mean(pairs.map((pair) => pair[0])),
    meanB: mean(pairs.map((pair) => pair[1])),
    difference,
    improved,
    worsened,
    ...test,
    verdict: test.p >= SIGNIFICANCE ? "no_clear_change" : difference > 0 ? "better" : "worse",
    test: yesOrNo ? "mcnemar" : "sign_flip",
    onlyInA: [...inA.keys()].filter((key) => !inB.has(key)),
    onlyInB: [...inB.keys()].filter((key) => !inA.has(key)),
  };
}
