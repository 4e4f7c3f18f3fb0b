import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { trustOf } from "../../src/core/grades/agreement.ts";
import { correctionOf } from "../../src/core/grades/correction.ts";
import { seededRandom, shuffled } from "../../src/core/stats/random.ts";
import { corpus } from "../support/needs.ts";

const PASSES = ["pass", "satisfied", "satisfactory", "compliant", "correct"];
const TRUE_RATE = (100 * 89) / 205;

/** A pass is 100, and a failure 0. */
function verdictsOf(prompt) {
  return ["airline", "retail", "telecom"]
    .flatMap((domain) =>
      gunzipSync(readFileSync(join(corpus, "tau2-judge-verdicts", `${domain}.jsonl.gz`)))
        .toString()
        .trim()
        .split("\n"),
    )
    .map((line) => JSON.parse(line))
    .filter((row) => row.judge_prompt_name === prompt)
    .map((row) => ({
      label: row.tau2_success ? 100 : 0,
      predicted: PASSES.includes(row.judge_verdict) ? 100 : 0,
      weight: 1,
    }));
}

describe.skipIf(!corpus)("tau2-judge-verdicts (needs MARKSHEET_CORPUS)", () => {
  test.for([
    ["customer_outcome_v1", "0.2677", "64.88"],
    ["policy_chain_of_thought_v1", "0.3568", "61.95"],
    ["policy_conversation_v1", "0.4180", "45.85"],
    ["quick_triage_v1", "0.4549", "71.22"],
  ])("%s has the kappa %s, and 60 labels correct its pass rate of %s", ([prompt, kappa, judgedRate]) => {
    const verdicts = verdictsOf(prompt);
    const sum = verdicts.reduce((total, { predicted }) => total + predicted, 0);
    const count = verdicts.length;
    const judged = { count, clusters: count, sum, weight: count, ss: 100 * sum, sw: sum, ww: count };
    const correct = (graded) => correctionOf([{ judged, graded }], 100);
    const pairs = verdicts.map(({ label, predicted }, cluster) => ({
      grade: label / 100,
      verdict: predicted / 100,
      cluster,
    }));
    const all = { ...trustOf(pairs, { categories: [false, true], ordered: false }), ...correct(verdicts) };
    expect([count, all.kappa.toFixed(4), all.judgeMean.mean.toFixed(2)]).toEqual([205, kappa, judgedRate]);

    const random = seededRandom(2000);
    const draws = Array.from({ length: 2000 }, () => correct(shuffled(verdicts, random).slice(0, 60)));
    const average = (of) => draws.reduce((total, draw) => total + of(draw), 0) / draws.length;
    const error = (name) => Math.sqrt(average((draw) => (draw[name].mean - TRUE_RATE) ** 2));
    const corrected = average((draw) => draw.correctedMean.mean);
    if (process.env.MARKSHEET_SHOW_FIGURES) console.log(prompt, corrected, error("correctedMean"), error("gradesMean"));
    expect(Math.abs(corrected - TRUE_RATE)).toBeLessThan(1);
    expect(error("correctedMean")).toBeLessThan(error("gradesMean"));
  });
});
