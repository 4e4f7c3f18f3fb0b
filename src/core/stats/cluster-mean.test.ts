import { expect, test } from "vitest";
import { clusterEstimate, tQuantile975 } from "./cluster-mean.ts";

test.each([
  [1, 12.706],
  [5, 2.571],
  [10, 2.228],
  [30, 2.042],
  [1e6, 1.96],
])("t with %d degrees of freedom is %d", (degrees, value) => {
  expect(tQuantile975(degrees)).toBeCloseTo(value, 2);
});

test("with clusters of one, the interval is the usual t interval", () => {
  // 40, 50 and 60: a standard error of 10 / √3.
  const estimate = clusterEstimate({ clusters: 3, sum: 150, weight: 3, ss: 7700, sw: 150, ww: 3 });
  expect(estimate).toEqual({ mean: 50, low: expect.closeTo(25.16, 2), high: expect.closeTo(74.84, 2) });
});

test("one cluster gives no interval, and none gives no estimate", () => {
  expect(clusterEstimate({ clusters: 1, sum: 150, weight: 2, ss: 22_500, sw: 300, ww: 4 })).toEqual({
    mean: 75,
    low: null,
    high: null,
  });
  expect(clusterEstimate({ clusters: 0, sum: 0, weight: 0, ss: 0, sw: 0, ww: 0 })).toBeNull();
});
