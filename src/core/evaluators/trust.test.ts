import { expect, test } from "vitest";
import { cohensKappa } from "../stats/agreement.ts";
import { seededRandom } from "../stats/random.ts";
import { trustOf, worstDisagreements } from "./trust.ts";

/** Each answer is a conversation of its own. */
function clusters(answers) {
  const total = (of) => answers.reduce((sum, { firstScore, chance }) => sum + of(firstScore / chance, 1 / chance), 0);
  return {
    clusters: answers.length,
    sum: total((s) => s),
    weight: total((_, w) => w),
    ss: total((s) => s * s),
    sw: total((s, w) => s * w),
    ww: total((_, w) => w * w),
  };
}

const graded = (grade, judgeGrade, chance = 1) => ({ grade, firstScore: (judgeGrade - 1) * 25, chance });

test("agreement, kappa and the confusion table of a worked example", () => {
  const answers = [graded(5, 5), graded(5, 5), graded(4, 5), graded(1, 1), graded(1, 4)];
  const trust = trustOf(answers, clusters(answers));
  expect(trust).toMatchObject({ graded: 5, agreement: 0.6, agreementWithinOne: 0.8 });
  // By chance: (2·1 + 1·1 + 2·3) / 25.
  expect(trust.kappa).toBeCloseTo((0.6 - 0.36) / 0.64, 12);
  expect(trust.confusion[0]).toEqual([1, 0, 0, 1, 0]);
  // With every answer graded, nothing is left to predict.
  expect(trust.correctedMean.mean).toBeCloseTo(55, 10);
  expect(worstDisagreements(answers, 5)).toEqual([graded(1, 4), graded(4, 5)]);
});

test("no data gives no figure", () => {
  expect(trustOf([], clusters([graded(1, 3)]))).toMatchObject({ agreement: null, kappa: null, correctedMean: null });
  expect(
    cohensKappa([
      [4, 0],
      [0, 0],
    ]),
  ).toBeNull();
});

test("the corrected mean allows for answers that were always judged, and its interval covers", () => {
  const random = seededRandom(4);
  const step = (grade, by) => Math.min(5, Math.max(1, grade + by));
  const answer = (always) => {
    const grade = always ? 1 + Math.floor(random() * 2) : 3 + Math.floor(random() * 3);
    // The judge is lenient, and most of all with the worst answers.
    return graded(grade, step(grade, random() < (always ? 0.9 : 0.3) ? 1 : 0), always ? 1 : 0.1);
  };
  const truth = 0.05 * 12.5 + 0.95 * 75;
  const results = Array.from({ length: 1000 }, () => {
    const judged = Array.from({ length: 600 }, () => answer(random() < 0.05 / 0.145));
    return trustOf(judged.slice(0, 100), clusters(judged)).correctedMean;
  });
  const average = (of) => results.reduce((sum, result) => sum + of(result), 0) / results.length;
  expect(Math.abs(average(({ mean }) => mean) - truth)).toBeLessThan(0.3);
  expect(average(({ low, high }) => Number(low <= truth && truth <= high))).toBeGreaterThan(0.92);
});
