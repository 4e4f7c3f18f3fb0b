import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "./support/cli.ts";
import { chat } from "./support/records.ts";

const cwd = scratchFolder();
const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");
const save = (name, content) => writeFileSync(join(cwd, name), content);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
async function compare(args, input) {
  const result = await cli(["compare", ...args.split(" ")], { cwd, input });
  return { ...result, ...(args.includes("--json") && result.stdout ? JSON.parse(result.stdout) : {}) };
}

const good = times(9, (n) =>
  chat(`c${n}`, [["Hi", "Hello."]], { task: n, info: { result: { ok: true }, note: "fine" } }),
);
const bad = times(8, (n) =>
  chat(`c${n}`, [["Hi", ""]], { task: `${n}`, info: { result: n < 7 ? { ok: false } : null } }),
);
save("good.jsonl", lines(good));
save("bad.json.gz", gzipSync(JSON.stringify(bad)));

test("pairs by id on the rules score, reports what is unpaired, and exits with 1 when B is worse", async () => {
  expect(await compare("good.jsonl bad.json.gz --json")).toMatchObject({
    ...{ code: 1, verdict: "worse", pairs: 8, meanA: 100, meanB: 0, improved: 0, worsened: 8, p: 2 / 256 },
    ...{ low: -100, high: -100, unpairedA: 1, onlyInA: ["c8"], unpairedB: 0 },
  });
  const { code, stdout } = await compare("bad.json.gz -", lines(good));
  expect(code).toBe(0);
  expect(stdout).toMatch(/^B is better than A: rules \+100 .*Unpaired, only in B: c8\./s);
});

test("reads a nested yes or no, and counts the records that lack it", async () => {
  expect(await compare("good.jsonl bad.json.gz --pair-by task --metric info.result.ok --json")).toMatchObject({
    test: "mcnemar",
    pairs: 7,
    p: expect.closeTo(2 / 128, 12),
    missingInB: { "info.result.ok": 1 },
  });
});

test("reads a table's columns", async () => {
  save("a.csv", `task,question,answer,solved\n${times(6, (n) => `t${n},Hi,Hello.,no`).join("\n")}`);
  save("b.csv", `task;question;answer;solved\n${times(6, (n) => `t${n};Hi;Hello.;TRUE`).join("\n")}`);
  expect(await compare("a.csv b.csv --pair-by task --metric solved --json")).toMatchObject({
    verdict: "better",
    pairs: 6,
  });
});

test("pairs two test runs by case name, on the score or else on passing", async () => {
  const run = (verdict, score) => {
    const cases = times(7, (n) => ({ name: `case ${n}`, verdict, score }));
    return JSON.stringify({ cases: [...cases, { name: "broken", verdict: "error", score: null }] }, null, 2);
  };
  save("before.json", `\uFEFF${run("passed", 4.5)}`);
  save("after.json", run("failed", 3));
  save("unjudged.json", run("failed", null));
  expect(await compare("before.json after.json --json")).toMatchObject({
    code: 1,
    metric: "score",
    pairs: 7,
    difference: -1.5,
  });
  expect(await compare("before.json unjudged.json --json")).toMatchObject({
    metric: "passed",
    worsened: 7,
    missingInA: { passed: 1 },
  });
});

test.each([
  ["good.jsonl bad.json.gz --metric reward", "good.jsonl: no record has a value for reward"],
  ["good.jsonl bad.json.gz --metric info.note", 'good.jsonl:1: info.note is not a number or a yes or no: "fine"'],
  ["good.jsonl bad.json.gz --pair-by task,suite", "no record has a value for suite. Name another field with --pair-by"],
  ["good.jsonl bad.json.gz --pair-by info", "info is not a single value"],
  ["good.jsonl a.csv --pair-by task", "No task is in both files"],
  ["good.jsonl before.json", "before.json is a test run and good.jsonl is not"],
  ["good.jsonl nowhere.jsonl", "Cannot read nowhere.jsonl: there is no such file"],
])("compare %s names the cause", async (args, message) => {
  expect(await compare(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});
