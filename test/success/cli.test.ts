// @module-tag full
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";
import { jsonLines } from "../support/read.ts";
import { startModel } from "../support/scripted-model.ts";
import { byAmount, POLICY, task } from "./support.ts";

const judgeBy = (model) => ["--success", "--judge-base-url", model.baseUrl, "--judge-model", "m"];
const score = (model, records, ...args) =>
  cli(["score", "-", ...judgeBy(model), ...args], { input: jsonLines(...records) });

function compare(model, sides, ...args) {
  const files = sides.map((records, index) => {
    const file = join(scratchFolder(), `${index}.jsonl`);
    writeFileSync(file, jsonLines(...records));
    return file;
  });
  return cli(["compare", ...files, ...judgeBy(model), "--json", ...args]);
}

const RECORDS = [
  task("a", true, { outcome: true }),
  task("b", false, { outcome: false }),
  task("b", false),
  task("c", true),
  { id: "c", messages: [], scores: { outcome: false } },
  task("own", false, { source: "personal_chat" }),
];

test("score judges each conversation once, and says how often the outcome agrees", async () => {
  const model = await startModel(byAmount);
  const { code, stdout } = await score(model, RECORDS, "--json", "--fail-under", "70");
  expect(model.calls.map(({ prompt }) => prompt.includes(POLICY))).toEqual([true, true, true]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      scores: { success: { count: 3, mean: expect.closeTo(2 / 3) } },
      success: {
        agreement: { pairs: 3, agreed: 2, failures: 2, found: 1 },
        failures: [{ id: "b", problem: "Wrong amount", turns: [2] }],
        cut: 0,
      },
    },
  ]);
  const { stdout: text } = await score(model, RECORDS);
  expect(text).toMatch(/^33\.3% succeeded.*66\.7% succeeded by the judge \(.*b, turn 2: Wrong amount.*Rules score/s);
});

test("each line has the verdict, and says that it rests on a cut text", async () => {
  const model = await startModel(byAmount);
  const { stdout } = await score(model, [task("b", false)], "--conversations", "--judge-context-tokens", "3000");
  expect(JSON.parse(stdout)).toMatchObject({ scores: { success: false }, verdict: { turns: [2], cut: true } });
});

test("a judge that fails or is not named gives no pass", async () => {
  const model = await startModel(() => "No idea.");
  expect(await score(model, [task("a", true)])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("failed on 1"),
  });
  const unnamed = await cli(["score", "-", "--success"]);
  expect(unnamed).toMatchObject({ code: 2, stderr: expect.stringContaining("--success needs a model") });
});

test("compare goes by the judge where outcomes are lacking, with several calls at a time", async () => {
  const model = await startModel((call) => ({ ...byAmount(call), delayMs: 50 }));
  const side = (right, more) => Array.from({ length: 8 }, (_, n) => task(`t${n}`, right, more));
  const judged = await compare(model, [side(true), side(false)]);
  expect([judged.code, JSON.parse(judged.stdout)]).toMatchObject([
    1,
    { metric: "success", verdict: "worse", worsened: 8 },
  ]);
  expect(model.mostAtOnce).toBeGreaterThan(1);
  const known = await compare(model, [side(true, { outcome: true }), side(false, { outcome: true })]);
  expect([known.code, JSON.parse(known.stdout)]).toMatchObject([0, { metric: "outcome", worsened: 0 }]);
});

test("a context that leaves no room for the conversation gives no verdict", async () => {
  const model = await startModel(byAmount);
  const { code, stderr } = await score(model, [task("a", true)], "--judge-context-tokens", "1000");
  expect([code, model.calls, stderr]).toEqual([3, [], expect.stringContaining("contextTokens is 1,000")]);
});
