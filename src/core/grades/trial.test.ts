import { expect, test } from "vitest";
import { seededRandom } from "../stats/random.ts";
import { chanceOfSum, compareJudges, levelOfTry, numberOfTry } from "./trial.ts";

const TWO = { categories: [false, true], ordered: false };
const itemsOf = (...kinds) =>
  kinds
    .flatMap(([grade, before, after, count]) => Array(count).fill({ grade, before, after }))
    .map((item, cluster) => ({ ...item, cluster }));
const verdictOf = (items, more) => compareJudges(items, TWO, { asked: items.length, tryNumber: 1, ...more }).verdict;

test("the paired test is exact", () => {
  expect(chanceOfSum([])).toBe(1);
  expect(chanceOfSum([1, 1, 1, 0, 0])).toBe(1 / 8);
  // 8 or more heads in 10 tosses.
  expect(chanceOfSum([...Array(8).fill(1), -1, -1])).toBeCloseTo(56 / 1024, 12);
  expect(chanceOfSum([3, -1, 1])).toBe(3 / 8);
});

test("tries share 5% until the grades have doubled", () => {
  expect(Array.from({ length: 1000 }, (_, at) => levelOfTry(at + 1)).reduce((a, b) => a + b)).toBeLessThan(0.05);
  const keys = (count) => Array.from({ length: count }, (_, key) => key);
  expect([20, 39, 40].map((count) => numberOfTry(keys(count), [keys(20), keys(20)]))).toEqual([3, 3, 1]);
});

test("a verdict needs enough disagreements, a whole set, and a kappa that rises", () => {
  const agreeing = [
    [0, 0, 0, 20],
    [1, 1, 1, 20],
  ];
  const six = itemsOf(...agreeing, [0, 1, 0, 6]);
  expect(verdictOf(six)).toBe("better");
  expect(verdictOf(six, { tryNumber: 2 })).toBe("too_few");
  expect(verdictOf(six, { asked: 60 })).toBe("incomplete");
  expect(verdictOf(itemsOf(...agreeing, [0, 0, 1, 6]))).toBe("worse");
  // The answers of one conversation are one piece of evidence.
  expect(verdictOf(six.map((item) => ({ ...item, cluster: Math.min(40, item.cluster) })))).toBe("too_few");
  // Passing everything agrees more often here.
  expect(verdictOf(itemsOf([1, 1, 1, 70], [1, 0, 1, 25], [0, 0, 1, 5]))).toBe("not_shown");
});

/** The share of seeded runs in which any of some tries on the same held half is recommended. */
function recommended({ held, tries, before, after, answers = 1, runs }) {
  const random = seededRandom(held + tries);
  const judged = (grade, wrong) => (random() < wrong ? 1 - grade : grade);
  let hits = 0;
  for (let run = 0; run < runs; run++) {
    const graded = Array.from({ length: held }, (_, cluster) => ({ cluster, grade: Number(random() < 0.6) }));
    const known = graded.map((item) => ({ ...item, before: judged(item.grade, before) }));
    const isBetter = (_, at) => {
      const items = known.flatMap((item) => Array(answers).fill({ ...item, after: judged(item.grade, after) }));
      return verdictOf(items, { tryNumber: at + 1 }) === "better";
    };
    hits += Number(Array.from({ length: tries }).some(isBetter));
  }
  if (process.env.MARKSHEET_SHOW_FIGURES) console.log({ held, tries, before, after, answers }, hits / runs);
  return hits / runs;
}

test("an equal draft is recommended in at most 5% of runs, however often it is tried", { tags: "full" }, () => {
  for (const fields of [
    { held: 50, tries: 1 },
    { held: 50, tries: 20 },
    { held: 200, tries: 10 },
    { held: 30, tries: 10, answers: 4 },
  ]) {
    expect(recommended({ ...fields, before: 0.3, after: 0.3, runs: 1000 })).toBeLessThanOrEqual(0.05);
  }
});

test("a draft that errs on 10% in place of 30% is mostly recommended", () => {
  expect(recommended({ held: 50, tries: 1, before: 0.3, after: 0.1, runs: 400 })).toBeGreaterThan(0.5);
  expect(recommended({ held: 100, tries: 1, before: 0.3, after: 0.1, runs: 400 })).toBeGreaterThan(0.85);
});
