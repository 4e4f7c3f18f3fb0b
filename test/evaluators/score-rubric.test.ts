// @module-tag full
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";
import { chat } from "../support/records.ts";
import { startModel } from "../support/scripted-model.ts";
import { byText } from "./support.ts";

function rubricFile(text) {
  const file = join(scratchFolder(), "rubric.txt");
  writeFileSync(file, text);
  return file;
}

const good = chat("good", [["One?", "Worth 5."]]);
const records = [
  good,
  chat("bad", [["Two?", "Worth 2."]]),
  good,
  chat("own", [["Secret?", "Yes."]], { source: "personal_chat" }),
];

function score(model, args, env = {}) {
  const judge = ["--rubric", rubricFile("\ufeffBe fair.\r\n"), "--judge-base-url", model.baseUrl, "--judge-model", "m"];
  return cli(["score", "-", ...judge, ...args], { input: records.map((each) => JSON.stringify(each)).join("\n"), env });
}

test("judges each answer once, a low one twice, and a personal chat never", async () => {
  const model = await startModel(byText);
  const { code, stdout } = await score(model, ["--json"], { OPENAI_API_KEY: "not-for-this-url" });
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    {
      evaluatorMean: 62.5,
      evaluatorCount: 2,
      judge: { failed: 0, inputTokens: 300, lowest: [{ id: "bad:1", score: 25 }] },
    },
  ]);
  expect(model.calls.map(({ apiKey, system }) => [apiKey, system.includes("Be fair.")])).toEqual(
    Array(3).fill([undefined, true]),
  );
});

test("prints each answer's evaluation in order, by any kind of provider, and holds the score to --fail-under", async () => {
  const model = await startModel(byText);
  const env = { MARKSHEET_JUDGE_KIND: "anthropic", MARKSHEET_JUDGE_EFFORT: "low", MINE: "sk-mine" };
  const { code, stdout } = await score(model, ["--answers", "--judge-api-key-env", "MINE", "--fail-under", "70"], env);
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.map(({ id, evaluation }) => [id, evaluation.status, evaluation.score, evaluation.samples])).toEqual([
    ["good:1", "scored", 100, 1],
    ["bad:1", "scored", 25, 2],
    ["own:1", "skipped", null, 0],
  ]);
  expect([code, model.calls[0].kind, model.calls[0].apiKey]).toEqual([1, "anthropic", "sk-mine"]);
  expect(model.calls[0].body.output_config.effort).toBe("low");
});

test("exits with 3 when the judge fails, and gives no score for it", async () => {
  const model = await startModel((call) => (call.text.includes("Two?") ? "Hard to say." : byText(call)));
  const { code, stdout, stderr } = await score(model, ["--fail-under", "50"]);
  expect([code, stdout]).toEqual([3, expect.stringContaining("Evaluator score 100.0 from 1 answer")]);
  expect(stderr).toContain("The judge failed on 1 answer.");
});

test("exits with 2 before any call on a bad rubric or judge", async () => {
  const model = await startModel();
  const faults = [
    [["--rubric", rubricFile("x".repeat(4001))], "more than 4000"],
    [["--rubric", rubricFile(" \n")], "is empty"],
    [["--rubric", "missing.txt"], "missing.txt"],
    [["--judge-model", ""], "needs a model"],
    [["--judge-api-key-env", "NOT_SET_ANYWHERE"], "is not set"],
  ];
  for (const [args, message] of faults) {
    expect(await score(model, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(model.calls).toEqual([]);
});
