import { expect, test } from "vitest";
import { seededRandom } from "../stats/random.ts";
import { trustOf } from "./agreement.ts";
import { scaleFor } from "./scale.ts";
import { readGrade } from "./values.ts";
import { trustSentence } from "./wording.ts";

const FIVE = { categories: [1, 2, 3, 4, 5], ordered: true };
const TWO = { categories: [false, true], ordered: false };
const pairsOf = (...cells) =>
  cells
    .flatMap(([grade, verdict, count = 1]) => Array(count).fill({ grade, verdict }))
    .map((pair, cluster) => ({ ...pair, cluster }));
const table = (a, b, c, d) => trustOf(pairsOf([0, 0, a], [0, 1, b], [1, 0, c], [1, 1, d]), TWO);
const sentence = (trust) => trustSentence(trust, { against: "grades", graded: trust.compared });

test("agreement, kappa and the confusion table of a worked example", () => {
  const trust = trustOf(pairsOf([4, 4, 2], [3, 4], [0, 0], [0, 3]), FIVE);
  expect(trust).toMatchObject({
    compared: 5,
    agreement: 0.6,
    agreementWithinOne: 0.8,
    verdict: "unsettled",
    moreGrades: 15,
  });
  // By chance: (2·1 + 1·1 + 2·3) / 25.
  expect(trust.kappa).toBeCloseTo((0.6 - 0.36) / 0.64, 12);
  expect(trust.confusion[0]).toEqual([1, 0, 0, 1, 0]);
});

test("no data, or grades that are all the same, settle nothing", () => {
  expect(table(0, 0, 0, 0)).toMatchObject({ agreement: null, kappa: null, kappaLow: null, verdict: "unsettled" });
  expect(table(0, 0, 0, 90)).toMatchObject({ agreement: 1, kappa: null, verdict: "unsettled" });
  expect(table(0, 0, 9, 400)).toMatchObject({ kappa: 0, verdict: "unsettled" });
  expect(sentence(table(0, 0, 9, 400))).toContain("all the same");
  expect(table(1, 0, 0, 29).verdict).toBe("unsettled");
});

test("the sentence answers yes, no, or how many more grades would tell", () => {
  expect(sentence(table(48, 2, 2, 48))).toMatch(
    /^Yes: it agrees with 96% of 100 grades, and kappa is 0.92 \(95% interval 0.8\d to 0.9\d\)/,
  );
  expect(sentence(table(30, 20, 20, 30))).toMatch(/^No: /);
  expect(sentence(table(40, 10, 10, 40))).toContain("would not settle it");
  const { moreGrades } = table(18, 2, 2, 18);
  expect(sentence(table(18, 2, 2, 18))).toContain(`about ${moreGrades} more grades`);
  const times = Math.ceil(1 + moreGrades / 40);
  expect(table(18 * times, 2 * times, 2 * times, 18 * times).verdict).toBe("trusted");
});

test.for([
  [30, 0.5, 0.1, 1],
  [100, 0.15, 0.05, 1],
  [200, 0.5, 0.25, 1],
  [40, 0.5, 0.15, 4],
])(
  "kappa's interval covers with %i conversations, %f failing, %f misjudged and %i like answers each",
  ([count, failing, wrong, answers]) => {
    const random = seededRandom(count);
    const judgedFailing = failing * (1 - wrong) + (1 - failing) * wrong;
    const byChance = failing * judgedFailing + (1 - failing) * (1 - judgedFailing);
    const truth = (1 - wrong - byChance) / (1 - byChance);
    const covered = Array.from({ length: 400 }, () => {
      const pairs = Array.from({ length: count }, (_, cluster) => {
        const grade = Number(random() > failing);
        return Array(answers).fill({ grade, verdict: random() < wrong ? 1 - grade : grade, cluster });
      });
      const { kappaLow, kappaHigh } = trustOf(pairs.flat(), TWO);
      return kappaLow <= truth && truth <= kappaHigh;
    }).filter(Boolean).length;
    if (process.env.MARKSHEET_SHOW_FIGURES) console.log("kappa's coverage", count, covered / 400);
    expect(covered / 400).toBeGreaterThan(0.92);
  },
);

test("a grade is read as people spell it", () => {
  const read = (output, given) => readGrade({ output, choices: ["Refund", "Other"] }, given);
  expect([4, "4", " 4.0", "4,0"].map((given) => read("grade", given).value)).toEqual([75, 75, 75, 75]);
  expect([true, "PASS", "Yes", 1, "fail", "FALSE", 0].map((given) => read("pass_fail", given).value)).toEqual([
    1, 1, 1, 1, 0, 0, 0,
  ]);
  expect(read("label", " refund").label).toBe("Refund");
  for (const given of [0, 6, 3.5, true, "", null, "good"]) expect(() => read("grade", given)).toThrow("from 1 to 5");
  expect(() => read("pass_fail", 4)).toThrow("pass or fail");
});

test("a posted metric is read on the judge's scale, and says how", () => {
  const places = (output, type, values, better = "higher") => {
    const given = values.map((value) =>
      typeof value === "string" ? { value: null, label: value } : { value, label: null },
    );
    const scale = scaleFor({ output, choices: ["a", "b"] }, given, { id: "own", type, better }, 60);
    return [given.map(scale.ofGrade), scale.reading];
  };
  expect(places("grade", "number", [1, 3, 5])).toEqual([
    [0, 2, 4],
    "own is read as running from 1 (worst) to 5 (best), in five grades.",
  ]);
  expect(places("pass_fail", "number", [0.2, 0.9], "lower")[0]).toEqual([1, 0]);
  expect(places("pass_fail", "label", ["Pass", "fail"])).toEqual([[1, 0], undefined]);
  expect(places("grade", "boolean", [0, 1])).toEqual([[0, 1], expect.stringContaining("from 4 up")]);
  expect(places("label", "label", ["B", "c"])[0]).toEqual([1, 2]);
  expect(() => places("grade", "number", [1200])).toThrow("no scale of quality");
  expect(() => places("label", "boolean", [1])).toThrow("gives labels");
});
