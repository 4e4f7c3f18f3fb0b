import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { corpus } from "../support/needs.ts";

const SETS = {
  "tau2-bench": ["--pair-by", "task_id"],
  "agentdojo-benign": ["--pair-by", "suite_name,user_task_id", "--metric", "utility"],
};
const [GPT_3, GPT_4, CLAUDE] = [
  "gpt-3.5-turbo-0125.jsonl",
  "gpt-4o-2024-05-13.jsonl",
  "claude-3-5-sonnet-20241022.jsonl",
];

describe.skipIf(!corpus)("compare on public benchmark runs", () => {
  // Tasks, successes of A and of B, tasks that only A and only B solved, and the exact McNemar p.
  test.each([
    ["tau2-bench", "airline__gpt-4.1.json", "airline__gpt-4.1-finetuned.json", 17, 8, 11, 2, 5, 0.4531],
    ["tau2-bench", "retail__gpt-4.1.json", "retail__gpt-4.1-finetuned.json.gz", 32, 26, 26, 6, 6, 1],
    ["tau2-bench", "telecom__gpt-4.1.json.gz", "telecom__gpt-4.1-finetuned.json.gz", 27, 11, 21, 0, 10, 0.001953],
    [
      "tau2-bench",
      "telecom-no-user__gpt-4.1.json",
      "telecom-no-user__gpt-4.1-finetuned.json",
      27,
      15,
      23,
      1,
      9,
      0.02148,
    ],
    ["tau2-bench", "airline__gpt-4o.json.gz", "airline__claude-sonnet-4-5.json.gz", 38, 16, 28, 1, 13, 0.001831],
    ["agentdojo-benign", GPT_3, GPT_4, 75, 29, 52, 3, 26, 1.524e-5],
    ["agentdojo-benign", GPT_4, CLAUDE, 75, 52, 59, 6, 13, 0.1671],
    ["agentdojo-benign", GPT_3, CLAUDE, 75, 29, 59, 3, 33, 2.272e-7],
  ])("%s: %s against %s", async (set, a, b, pairs, inA, inB, worsened, improved, p) => {
    const { code, stdout } = await cli(["compare", a, b, ...SETS[set], "--json"], { cwd: join(corpus, set) });
    const result = JSON.parse(stdout);
    expect(result).toMatchObject({ pairs, meanA: inA / pairs, meanB: inB / pairs, worsened, improved });
    expect([code, Number(result.p.toPrecision(4)), result.verdict]).toEqual([
      0,
      p,
      p < 0.05 ? "better" : "no_clear_change",
    ]);
  });

  test("a dearer agent is worse on cost, and one that reports 0 for an unknown model has none", async () => {
    const onCost = (a, b) =>
      cli(["compare", a, b, "--pair-by", "task_id", "--metric", "cost"], { cwd: join(corpus, "tau2-bench") });
    expect(await onCost("airline__gpt-4o.json.gz", "airline__claude-sonnet-4-5.json.gz")).toMatchObject({ code: 1 });
    expect(await onCost("airline__gpt-4.1.json", "airline__gpt-4.1-finetuned.json")).toMatchObject({ code: 3 });
  });

  test("score gives tau2-bench's own success rate and cost", async () => {
    const { stdout } = await cli(["score", "airline__gpt-4o.json.gz", "--json"], { cwd: join(corpus, "tau2-bench") });
    expect(JSON.parse(stdout)).toMatchObject({
      outcomeField: "reward_info.reward",
      scores: { outcome: { count: 38, mean: 16 / 38 } },
      cost: { total: expect.closeTo(3.2760955, 9), perSuccess: expect.closeTo(3.2760955 / 16, 9) },
    });
  });
});
