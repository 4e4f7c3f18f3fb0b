import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, scratchFolder, spawnCli } from "./support/cli.ts";
import { corpus } from "./support/needs.ts";

const user = (content) => ({ role: "user", content });
const agent = (content, fields) => ({ role: "assistant", content, ...fields });
const call = (name, result, args = {}) => [
  agent(null, { tool_calls: [{ id: "c", name, arguments: args }] }),
  { role: "tool", tool_call_id: "c", content: result },
];
const good = { id: "good", messages: [user("Hello?"), agent("Hello.")] };
const poor = { id: "poor", messages: [user("Refund me"), ...call("refund", "Error: card expired"), agent("Done.")] };
const lines = (...records) =>
  records.map((record) => (typeof record === "string" ? record : JSON.stringify(record))).join("\n");
const score = (input, ...flags) => cli(["score", "-", ...flags], { input });
const summary = async (input, ...flags) => JSON.parse((await score(input, "--json", ...flags)).stdout);

function file(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

test("the summary names the score, the failing tools and the worst answers", async () => {
  const { code, stdout, stderr } = await score(lines(good, poor));
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^Rules score 83\.3 over 2 answers in 2 conversations\./);
  expect(stdout).toMatch(/refund +1 +1 +100\.0%/);
  expect(stdout).toMatch(/66\.7 +poor:1 +stdin:2\n.*Refund me.*\n.*card expired/);
});

test("--json and --answers have null where a rule does not apply", async () => {
  expect(await summary(lines(good, poor))).toMatchObject({
    conversations: 2,
    answers: 2,
    toolCalls: 1,
    toolErrors: 1,
    rulesMean: expect.closeTo(250 / 3, 9),
    rules: { toolSuccess: { mean: 0, count: 1 }, feedback: { mean: null, count: 0 } },
    rejected: [],
  });
  expect(JSON.parse((await score(lines(good), "--answers")).stdout)).toEqual({
    id: "good:1",
    rules: {
      score: 100,
      toolSuccess: null,
      evidence: null,
      queryValidity: null,
      answerFormat: 100,
      completion: 100,
      feedback: null,
    },
    signals: [],
  });
});

test("a bad record is named, the others are scored, and the exit code is 2", async () => {
  const path = file("log.jsonl", lines(good, '{"id": "cut', { ...good, id: "x", source: "fax" }, poor));
  const { code, stdout, stderr } = await cli(["score", path, "--json", "--fail-under", "99"]);
  expect(code).toBe(2);
  expect(stderr).toContain(`${path}:3: source must be one of`);
  expect(JSON.parse(stdout)).toMatchObject({
    answers: 2,
    rejected: [
      { file: path, line: 2 },
      { file: path, line: 3, id: "x" },
    ],
  });
});

test.each([
  [["--fail-under", "100"], lines(good), 0, /^$/],
  [["--fail-under", "84"], lines(good, poor), 1, /83\.33, is below 84/],
  [["--fail-under", "high"], lines(good), 2, /number from 0 to 100/],
  [["--sql-dialect", "cobol"], lines(good), 2, /Choose from postgresql/],
  [["--answer-format", "prose"], lines(good), 2, /text, cited, structured or a JSON Schema file/],
  [["--answer-format", '{"type": "nonsense"}'], lines(good), 2, /--answer-format/],
  [["missing.jsonl"], lines(good), 2, /Cannot read missing.jsonl: there is no such file/],
  [["--nope"], "", 2, /unknown option/],
  [[], "", 2, /stdin:1: No conversation/],
  [[], lines({ messages: [user("Anyone?")] }), 2, /1 conversation, but no answer/],
])("%j, case %#", async (flags, input, code, message) => {
  const result = await score(input, ...flags);
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
});

test("--answer-format and --sql-dialect reach the rules", async () => {
  const schema = file("schema.json", `\ufeff${JSON.stringify({ type: "object", required: ["total"] })}`);
  const input = lines({
    messages: [user("Sum?"), ...call("run_sql", "3", { sql: "SELECT TOP 1 [a b] FROM t" }), agent('{"total": 3}')],
  });
  const [fitting, other] = await Promise.all([
    summary(input, "--answer-format", schema, "--sql-dialect", "MSSQL"),
    summary(input, "--answer-format", "structured", "--sql-dialect", "postgres"),
  ]);
  expect(fitting.rules).toMatchObject({ answerFormat: { mean: 100 }, queryValidity: { mean: 100 } });
  expect(other.rules).toMatchObject({ answerFormat: { mean: 0 }, queryValidity: { mean: 0 } });
});

test("copies of a conversation count once, in their latest form", async () => {
  const cut = { ...poor, messages: poor.messages.slice(0, 2) };
  const grown = { ...poor, messages: [...poor.messages, user("Sure?"), agent("Yes.", { rating: "helpful" })] };
  const [once, often] = await Promise.all([summary(lines(grown)), summary(lines(cut, poor, grown, poor, cut))]);
  expect(often).toEqual({ ...once, repeated: 4 });
  expect(await summary(lines({ messages: good.messages }, { messages: good.messages }))).toMatchObject({
    conversations: 2,
    answers: 2,
  });
});

test("no output holds a personal chat's text", async () => {
  const messages = [user("secret plan"), ...call("look", "Error: secret"), agent("Write to secret@example.com")];
  const personal = { id: "p", source: "personal_chat", messages };
  for (const flags of [[], ["--json"], ["--answers"]]) {
    expect(await score(lines(personal), ...flags)).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining("secret"),
    });
  }
  expect((await score(lines({ id: "p", messages }))).stdout).toContain("secret");
  expect((await score(lines({ id: "p", messages }, personal, { id: "p", messages }))).stdout).not.toContain("secret");
});

test("a conversation cannot steer the terminal", async () => {
  const { stdout } = await score(
    lines({ messages: [user("\x1b[2Jhi\u202e"), ...call("look", "Error: \x1b]0;x\x07"), agent("")] }),
  );
  expect(stdout).toContain("[2Jhi");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("a closed pipe ends it quietly", async () => {
  const child = spawnCli([
    "score",
    "--answers",
    file("many.jsonl", lines(...Array(20_000).fill({ messages: good.messages }))),
  ]);
  child.stdout.once("data", () => child.stdout.destroy());
  const [stderr, code] = await Promise.all([
    child.stderr.toArray(),
    new Promise((resolve) => child.on("close", resolve)),
  ]);
  expect([stderr.join(""), code]).toEqual(["", 0]);
});

describe.skipIf(!corpus)("the public corpus", () => {
  test.each([
    ["tau-bench-airline", /\.json/, { conversations: 156, answers: 1030, toolCalls: 953, toolErrors: 65 }],
    ["tau2-bench", /\.json/, { conversations: 282, toolCalls: 2537, toolErrors: 44 }],
    ["agentrx-retail", /^trajectories/, { conversations: 79, toolCalls: 594, toolErrors: 21 }],
    ["agentdojo-benign", /\.jsonl/, { conversations: 225, toolCalls: 799, toolErrors: 18 }],
    ["exports/sharegpt", /\.json/, { conversations: 55 }],
    ["exports/openai-finetune", /\.jsonl/, { conversations: 30 }],
    ["exports/anthropic", /\.json/, { conversations: 5, toolErrors: 1 }],
    ["exports/azure-ai-evaluation", /\.jsonl/, { conversations: 5, answers: 15 }],
  ])("%s", async (folder, pattern, counts) => {
    const files = readdirSync(join(corpus, folder)).filter((name) => pattern.test(name));
    const { stdout } = await cli(["score", "--json", ...files], { cwd: join(corpus, folder) });
    expect(JSON.parse(stdout)).toMatchObject({ ...counts, rejected: [] });
  });
});
