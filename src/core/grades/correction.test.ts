import { expect, test } from "vitest";
import { seededRandom } from "../stats/random.ts";
import { correctionOf } from "./correction.ts";

/** Each score is a conversation of its own, and the first `graded` of them have been graded. */
function stratum(scores, graded) {
  const total = (of) => scores.reduce((sum, { predicted, weight }) => sum + of(predicted * weight, weight), 0);
  const sums = {
    sum: total((s) => s),
    weight: total((_, w) => w),
    ss: total((s) => s * s),
    sw: total((s, w) => s * w),
    ww: total((_, w) => w * w),
  };
  return { judged: { count: scores.length, clusters: scores.length, ...sums }, graded: scores.slice(0, graded) };
}

const score = (grade, judgeGrade, chance = 1) => ({
  label: (grade - 1) * 25,
  predicted: (judgeGrade - 1) * 25,
  weight: 1 / chance,
});

function simulate(truth, run) {
  const results = Array.from({ length: 1000 }, () => run().correctedMean);
  const average = (of) => results.reduce((sum, result) => sum + of(result), 0) / results.length;
  return {
    bias: Math.abs(average(({ mean }) => mean) - truth),
    coverage: average(({ low, high }) => Number(low <= truth && truth <= high)),
  };
}

test("with every answer graded nothing is left to predict, and no grade gives no figure", () => {
  const scores = [score(5, 5), score(5, 5), score(4, 5), score(1, 1), score(1, 4)];
  expect(correctionOf([stratum(scores, 5)], 100).correctedMean.mean).toBeCloseTo(55, 10);
  expect(correctionOf([stratum(scores, 0)], 100)).toMatchObject({ gradesMean: null, correctedMean: null });
});

test("the corrected mean allows for answers that were always judged, and its interval covers", () => {
  const random = seededRandom(4);
  const answer = (always) => {
    const grade = always ? 1 + Math.floor(random() * 2) : 3 + Math.floor(random() * 3);
    // The judge is lenient, and most of all with the worst answers.
    return score(grade, Math.min(5, grade + Number(random() < (always ? 0.9 : 0.3))), always ? 1 : 0.1);
  };
  const judged = () => Array.from({ length: 600 }, () => answer(random() < 0.05 / 0.145));
  const { bias, coverage } = simulate(0.05 * 12.5 + 0.95 * 75, () => correctionOf([stratum(judged(), 100)], 100));
  expect(bias).toBeLessThan(0.3);
  expect(coverage).toBeGreaterThan(0.92);
});

const passes = (random, count, rate, missed) =>
  Array.from({ length: count }, () => {
    const label = Number(random() < rate);
    return { label, predicted: random() < missed ? 1 : label, weight: 1 };
  });

test("an early batch does not stand for later traffic, in which the judge misses more", () => {
  const random = seededRandom(5);
  const run = () =>
    correctionOf([stratum(passes(random, 100, 0.9, 0), 50), stratum(passes(random, 400, 0.5, 0.6), 40)], 1);
  const { bias, coverage } = simulate(0.58, run);
  expect(bias).toBeLessThan(0.01);
  expect(coverage).toBeGreaterThan(0.92);
});

test("thirty passes that all agree by luck do not read as certainty", () => {
  const random = seededRandom(6);
  expect(simulate(0.6, () => correctionOf([stratum(passes(random, 1000, 0.6, 0.12), 30)], 1)).coverage).toBeGreaterThan(
    0.94,
  );
});
