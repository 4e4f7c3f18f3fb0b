import fc from "fast-check";
import { expect, test } from "vitest";
import { mcnemar } from "./mcnemar.ts";
import { comparePaired } from "./paired.ts";
import { normal, seededRandom } from "./random.ts";
import { signFlip } from "./sign-flip.ts";

const keyed = (values: number[]) => values.map((value, index) => ({ key: `${index}`, value }));

function wholeNumberP(improved: number, worsened: number) {
  const tosses = BigInt(improved + worsened);
  let [tail, term] = [0n, 1n];
  for (let k = 0n; k <= Math.min(improved, worsened); term = (term * (tosses - k)) / (k + 1n), k++) tail += term;
  return Math.min(1, Number((2n * tail * 10n ** 200n) / 2n ** tosses) / 1e200);
}

test.each([
  [0, 0],
  [5, 2],
  [10, 0],
  [33, 3],
  [2400, 2600],
  [10_100, 9900],
  [1200, 600],
])("McNemar's p for %i against %i equals the one in whole numbers", (improved, worsened) => {
  expect(mcnemar(improved, worsened, 30_000).p / wholeNumberP(improved, worsened)).toBeCloseTo(1, 7);
});

test("McNemar's interval holds the difference, and leaves out 0 just where p < 0.05", () => {
  const wrong = [];
  for (const same of [0, 1, 30, 100_000]) {
    for (let up = 0; up < 120; up++) {
      for (let down = up === 0 ? 1 : 0; down < 120; down++) {
        const { p, low, high } = mcnemar(up, down, up + down + same);
        const difference = (up - down) / (up + down + same);
        if (p < 0.05 !== (Number(low) > 0 || Number(high) < 0) || difference < Number(low) || difference > Number(high))
          wrong.push([up, down]);
      }
    }
  }
  expect(wrong).toEqual([]);
});

test("few pairs get the p of trying every flip", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1, maxLength: 11 }), (tenths) => {
      const totals = tenths.reduce((sums, each) => sums.flatMap((sum) => [sum + each, sum - each]), [0]);
      const asFar = totals.filter((total) => Math.abs(total) >= Math.abs(Number(totals[0]))).length;
      expect(signFlip(tenths.map((each) => each / 10)).p).toBe(asFar / totals.length);
    }),
    { seed: 1 },
  );
});

test("the verdict agrees with the interval, and mirrors when the sides are swapped", () => {
  const pair = fc.tuple(fc.integer({ min: 2, max: 80 }), fc.integer({ min: 20, max: 100 }));
  fc.assert(
    fc.property(fc.array(pair, { minLength: 6, maxLength: 40, size: "max" }), (pairs) => {
      const [a, b] = [keyed(pairs.map((each) => each[0])), keyed(pairs.map((each) => each[1]))];
      const result = comparePaired(a, b) ?? expect.unreachable();
      expect(result.verdict).toBe(
        Number(result.low) > 0 ? "better" : Number(result.high) < 0 ? "worse" : "no_clear_change",
      );
      expect(comparePaired(b.toReversed(), a)).toMatchObject({ p: result.p, low: 0 - Number(result.high) });
    }),
    { seed: 2, numRuns: 25 },
  );
});

test("many normal differences get the interval of the t-test", () => {
  const random = seededRandom(3);
  const differences = Array.from({ length: 5000 }, () => 0.3 + 10 * normal(random));
  const mean = differences.reduce((sum, each) => sum + each) / 5000;
  const { low, high } = signFlip(differences);
  expect(low).toBeCloseTo(mean - 0.277, 1);
  expect(high).toBeCloseTo(mean + 0.277, 1);
});

test("repeats are averaged, and keys without a partner are listed", () => {
  const a = [...keyed([1, 0, 1]), { key: "0", value: 0 }];
  const b = [...keyed([1, 0]), { key: "new", value: 1 }];
  expect(comparePaired(a, b)).toMatchObject({
    pairs: 2,
    meanA: 0.25,
    meanB: 0.5,
    improved: 1,
    worsened: 0,
    test: "sign_flip",
    low: null,
    onlyInA: ["2"],
    onlyInB: ["new"],
  });
  expect(comparePaired(a, [])).toBeNull();
});
