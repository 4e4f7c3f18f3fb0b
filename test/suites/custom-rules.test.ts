// @module-tag full
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { cli } from "../support/cli.ts";
import { ADMIN_KEY, startServer } from "../support/server.ts";
import { stage, turns } from "./support.ts";

const NO_JUDGE = { dimensions: [], performance: {} };
const CONFIRM = {
  name: "confirm-first",
  when: 'calls.exists(c, c.name == "refund")',
  expression: 'question.contains("yes")',
};

test("a suite file's rules pass, fail or leave a case in error", async () => {
  const { folder, write, run } = await stage();
  writeFileSync(
    join(folder, "agent.mjs"),
    `export default ({ question }) => question === "silent" ? "Done." : ({
      answer: "Done.",
      toolCalls: question.includes("refund") ? [{ name: "refund", arguments: { amount: 900 } }] : [],
    });`,
  );
  const small = { name: "small", target: "conversation", expression: "calls.all(c, c.args.amount < 500)" };
  const cases = [
    { name: "asks", turns: turns("hello", "yes, refund") },
    { name: "hasty", turns: turns("hello", "refund") },
    { name: "silent", turns: turns("silent") },
    { name: "own", rules: [small, { ...CONFIRM, agents: ["other"] }], turns: turns("refund", "bye") },
  ];
  const target = { kind: "module", path: "agent.mjs" };
  write({ judge: undefined, target, defaults: { ...NO_JUDGE, rules: [CONFIRM] }, cases });
  expect((await run(["--json"])).byName).toMatchObject({
    asks: { verdict: "passed", assertions: [{ kind: "rule", turn: 2, passed: true }] },
    hasty: { verdict: "failed", assertions: [{ turn: 2, finding: 'The rule "confirm-first" is broken.' }] },
    silent: { verdict: "error", error: expect.stringContaining("reports no tool calls") },
    own: { verdict: "failed", assertions: [{ turn: 2, finding: 'The rule "small" is broken.' }] },
  });

  write({ judge: undefined, target, defaults: { ...NO_JUDGE, rules: [{ name: "a", expression: "answr" }] }, cases });
  const refusal = /suite\.yaml:\d+: defaults\.rules\[0\]\.expression: Unknown variable/;
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringMatching(refusal) });
});

test("the server keeps a suite's rules through an edit and a pull, and holds its runs to them", async () => {
  const [server, { target }] = await Promise.all([startServer(), stage()]);
  onTestFinished(() => server.stop());
  const rules = [{ name: "no-promises", agents: ["banking"], expression: '!answer.contains("promise")' }];
  const cases = ["hello", "promise"].map((name) => ({ name, turns: turns(name) }));
  const suite = await server.post("/suites", { agent: "banking", target, defaults: { ...NO_JUDGE, rules }, cases });
  const [, second] = (await server.get(`/suites/${suite.id}/cases`)).items;
  await server.patch(`/suites/${suite.id}/cases/${second.id}`, { name: "renamed" });

  const { id } = await server.post(`/suites/${suite.id}/runs`);
  await expect.poll(() => server.get(`/runs/${id}`)).toMatchObject({ status: "done", passed: 1, failed: 1 });
  const env = { MARKSHEET_URL: server.url, MARKSHEET_KEY: ADMIN_KEY };
  const pulled = parse((await cli(["suite", "pull", "banking"], { env })).stdout);
  expect(pulled.cases[1].rules ?? pulled.defaults.rules).toMatchObject(rules);
});
