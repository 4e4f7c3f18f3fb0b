import { groupBy } from "../../group-by.ts";
import type { Direction } from "../../scoring/metric.ts";
import type { ScoresByKey } from "../../scoring/stored-score.ts";
import type { AnswerFacts } from "../facts.ts";
import { EVERY } from "../measures.ts";
import { type Sums, sourceOf } from "../metric-sums.ts";
import { RollupDelta } from "../rollup-delta.ts";
import { FACETS, type PeriodRow, Tallies, withInheritance } from "./answer-groups.ts";
import { type Explanation, explainChange } from "./causes.ts";
import { differenceOf, isClear } from "./tally.ts";
import type { Difference, Periods } from "./types.ts";

/** What changed in a number or yes/no metric between two sets of answers, for periods shorter than the rollups' days. */
export function explainAnswers(
  answers: Periods<readonly AnswerFacts[]>,
  scores: ScoresByKey,
  metric: { id: string; better: Direction | null },
  metadataKeys: readonly string[],
): Difference & Explanation {
  const source = sourceOf(metric.id);
  const rows = (["before", "after"] as const).flatMap((period) => {
    const delta = new RollupDelta();
    const inOrder = answers[period].toSorted((a, b) => a.conversationKey - b.conversationKey || a.number - b.number);
    delta.addAnswers(inOrder, scores, 1);
    return delta
      .rowsOf(source.table)
      .filter((row) => row.metric === source.metric)
      .map((row): PeriodRow => ({ period, group: row as PeriodRow["group"], sums: row as Sums }));
  });
  const slices = groupBy(
    rows,
    ({ group: { tagged, agent, facet } }) => `${tagged} ${agent === EVERY ? "" : "each "}${facet}`,
  );
  const slice = (name: string): PeriodRow[] => slices.get(name) ?? [];

  const tallies = new Tallies(source, slice("0 all"));
  const { all } = tallies;
  const difference = differenceOf(all, metric.better);
  if (!isClear(difference)) return { ...difference, causes: [], splits: [] };
  const dimensions = [
    ...FACETS.map((kind) => tallies.facet(kind, slice(`0 ${kind}`))),
    ...tallies.tags(slice("1 all"), metadataKeys),
    ...tallies.scopes(),
  ];
  const usage = FACETS.flatMap((kind) =>
    tallies.usage(
      kind,
      slice(`0 each ${kind}`).filter(({ period }) => period === "after"),
    ),
  );
  return {
    ...difference,
    ...explainChange(all, withInheritance(all, dimensions, usage), difference.verdict === "worse"),
  };
}
