// @module-tag full
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, scratchFolder } from "./support/cli.ts";

const cwd = scratchFolder();
const save = (name, content) => writeFileSync(join(cwd, name), content);
const turn = (question, answer, fields = {}) => [
  { role: "user", content: question },
  { role: "assistant", content: answer, ...fields },
];
const chat = (id, fields = {}, ...turns) => ({
  id,
  ...fields,
  messages: (turns.length ? turns : [turn("Hi", "Hello.")]).flat(),
});
const score = (records, flags = "") =>
  cli(["score", "-", ...flags.split(" ").filter(Boolean)], {
    cwd,
    input: records.map((each) => JSON.stringify(each)).join("\n"),
  });
const json = async (records, flags = "") => JSON.parse((await score(records, `--json ${flags}`)).stdout);
const lines = async (records, flags) =>
  (await score(records, flags)).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("leads with the outcomes and their share, and else says what the rules cannot see", async () => {
  const { stdout } = await score([chat("a", { resolved: true }), chat("b", { resolved: "no" }), chat("c"), chat("d")]);
  expect(stdout).toMatch(/^50\.0% succeeded: 1 of 2 conversations, by the field resolved\.\n.*2 of 4 conversations/);
  expect((await score([chat("a")])).stdout).toMatch(/^Rules score 100\.0.*\n.*no fault that rules can see/);
});

test("a reward that is a grade gives no success rate", async () => {
  const graded = [chat("a", { reward: 1 }), chat("b", { reward: 0.2 })];
  expect(await json(graded)).toMatchObject({ outcomeField: null, scores: { outcome: { count: 0, mean: null } } });
  expect((await score(graded)).stdout).toContain("--score grade=reward");
});

test("--json has every metric, and --conversations a line for each conversation", async () => {
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const first = turn("Hi", "Hello.", { usage, model: "gpt-4o", latencyMs: 100, scores: { polite: true } });
  const second = turn("And?", "Bye.", { usage, cost: 1, latencyMs: 300, scores: { polite: false } });
  const records = [
    chat("a", { outcome: 1, survey: { stars: 4 }, scores: { intent: "refund" } }, first, second),
    chat("b"),
  ];
  expect((await json(records, "--score csat=survey.stars")).scores).toMatchObject({
    ...{ rules: { count: 3, mean: 100 }, tokens: { count: 2, mean: 1100 }, latency: { count: 2, mean: 200 } },
    ...{ cost: { count: 2, mean: 0.50175 }, turns: { count: 2, mean: 1.5 }, outcome: { count: 1, mean: 1 } },
    ...{ polite: { count: 2, mean: 0.5 }, csat: { count: 1, mean: 4 } },
    intent: { count: 1, mean: null, labels: { refund: 1 } },
  });
  expect(await lines(records, "--conversations")).toMatchObject([
    {
      id: "a",
      scores: { outcome: true, tokens: 2200, cost: 1.0035, latency: 200, polite: 0.5, intent: "refund", turns: 2 },
    },
    { id: "b", scores: { outcome: null, tokens: null, cost: null, rules: 100 } },
  ]);
});

test("an unknown model has no cost and is named, until --prices gives one", async () => {
  const records = [
    chat("a", {}, turn("Hi", "Hello.", { model: "ours", usage: { inputTokens: 1e6, outputTokens: 0 } })),
  ];
  expect((await json(records)).cost).toEqual({ total: null, perSuccess: null, unpriced: ["ours"] });
  expect((await score(records)).stdout).toContain("no price for ours");
  save("prices.yaml", "prices:\n  - { model: ours, input: 2, output: 8 }");
  expect((await json(records, "--prices prices.yaml")).cost.total).toBe(2);
});

test("a later copy replaces values, a shorter one removes none, and an outcome may come alone", async () => {
  const [one, two] = [turn("Hi", "Hello.", { cost: 1 }), turn("And?", "Bye.", { cost: 2, scores: { grade: 1 } })];
  const regraded = turn("And?", "Bye.", { cost: 2, scores: { grade: 5 } });
  const late = { id: "a", messages: [], scores: { outcome: true } };
  const copies = [
    chat("a", {}, one),
    chat("a", { resolved: false }, one, two),
    chat("a", {}, one, regraded),
    chat("a", {}, one),
    late,
  ];
  expect(await json(copies)).toMatchObject({
    scores: { grade: { count: 1, mean: 5 }, turns: { count: 1, mean: 2 }, outcome: { count: 1, mean: 1 } },
    cost: { total: 3, perSuccess: 3 },
  });
  const printed = await lines(copies, "--conversations");
  expect([printed.length, printed.at(-1)]).toMatchObject([
    4,
    { scores: { cost: 3, turns: 2, grade: 5, outcome: true } },
  ]);
});

test("a value of another type is refused by name, and the rest is scored", async () => {
  const records = [4, "good", 2].map((csat, n) => chat(`c${n}`, { scores: { csat } }));
  const { code, stdout, stderr } = await score(records, "--json");
  expect([code, stderr]).toEqual([2, 'stdin:2: The score "csat" is a number, but here it is a label. (id c1)\n']);
  expect(JSON.parse(stdout).scores.csat).toEqual({ count: 2, mean: 3 });
});

describe("--rules", () => {
  save(
    "rules.yaml",
    `rules:
  - { name: no-promises, expression: '!answer.contains("promise")' }
  - { name: short, target: conversation, expression: size(turns) < 2 }
  - { name: pro, when: turn == 2, expression: 'metadata[question] == "pro"' }`,
  );
  const records = [chat("a", {}, turn("Hi", "Hello."), turn("secret", "I promise.")), chat("b")];

  test("gives a metric for each rule, outside the rules score, and says why one is unscored", async () => {
    expect(await json(records, "--rules rules.yaml")).toMatchObject({
      rulesMean: 100,
      scores: {
        "no-promises": { count: 3, mean: 2 / 3 },
        short: { count: 2, mean: 0.5 },
        pro: { count: 0, unscored: 1 },
      },
    });
    const { stdout } = await score(records, "--rules rules.yaml");
    expect(stdout).toMatch(/no-promises +a:2 +stdin:1 +broken\npro +a:2 +stdin:1 +unscored: No such key: secret/);
    const [line] = await lines(records, "--rules rules.yaml --conversations");
    expect(line.scores).toMatchObject({ "no-promises": false, short: false, pro: null });
  });

  test("prints no reason of a personal chat", async () => {
    for (const flags of ["", "--answers", "--json"]) {
      const { stdout } = await score([{ ...records[0], source: "personal_chat" }], `--rules rules.yaml ${flags}`);
      expect(stdout).not.toContain("secret");
    }
  });

  test.each([
    ["- name: a\n  expression: answr", /bad\.yaml:2: .*Unknown variable: answr/],
    ["- name: cost\n  expression: 'true'", /bad\.yaml:1: .*built-in/],
    ["- name: a\n  expresion: 'true'", /bad\.yaml:2: .*unknown key/],
    ["", /must hold a list of rules/],
  ])("names the line of a mistake: %#", async (text, message) => {
    save("bad.yaml", text);
    expect(await score(records, "--rules bad.yaml")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});

describe("--scorer", () => {
  const records = [chat("a", {}, turn("Hi", "Hello."), turn("And?", "Bye")), chat("b")];

  test("runs a function on each conversation, and a scorer on each answer", async () => {
    save("length.mjs", "export default async ({ messages }) => messages.length;");
    save(
      "dots.mjs",
      `export default { target: "answer", metrics: { dots: { type: "number", better: "lower" } },
        score: ({ answer }) => ({ dots: { value: answer.split(".").length - 1, reason: "Counted." } }) };`,
    );
    const { scores, metrics } = await json(records, "--scorer length.mjs --scorer dots.mjs");
    expect(scores).toMatchObject({ length: { count: 2, mean: 3 }, dots: { count: 3, mean: 2 / 3 } });
    expect(metrics).toContainEqual({ id: "dots", name: "dots", target: "answer", type: "number", better: "lower" });
  });

  test("that throws leaves the conversation unscored, and cannot pass", async () => {
    save("flaky.mjs", 'export default ({ id }) => { if (id === "b") throw new Error("Oh no."); return true; };');
    const { code, stdout, stderr } = await score(records, "--scorer flaky.mjs --json");
    expect([code, stderr]).toEqual([3, expect.stringContaining("failed on 1 conversation, first on b: Oh no.")]);
    expect(JSON.parse(stdout).scores.flaky).toEqual({ count: 1, mean: 1, unscored: 1 });
  });

  test("that is no scorer is refused", async () => {
    save("empty.mjs", "export const x = 1;");
    for (const file of ["empty.mjs", "absent.mjs"]) {
      expect(await score(records, `--scorer ${file}`)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`cannot use ${file}`),
      });
    }
  });
});
