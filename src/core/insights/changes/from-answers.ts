import { groupBy } from "../../group-by.ts";
import { EVERY, type ScoresCell } from "../measures.ts";
import { type AnswerFacts, type Judgements, RollupDelta } from "../rollup-delta.ts";
import {
  type AnswerMetric,
  FACETS,
  facetDimension,
  METRIC_COLUMNS,
  metadataDimensions,
  type PeriodRow,
  periodsOf,
  scopeDimensions,
  withInheritance,
} from "./answer-groups.ts";
import { type Explanation, explainChange } from "./causes.ts";
import { differenceOf } from "./tally.ts";
import type { Difference, Periods } from "./types.ts";

type Row = PeriodRow & Pick<ScoresCell, "tagged" | "agent" | "environment" | "source" | "tags" | "facet" | "value">;

/** What changed between two sets of score rows, for periods shorter than the rollups' days. */
export function explainAnswers(
  answers: Periods<readonly AnswerFacts[]>,
  judgements: Judgements,
  metric: AnswerMetric,
  metadataKeys: readonly string[],
): Difference & Explanation {
  const columns = Object.entries(METRIC_COLUMNS[metric]);
  const rows = (["before", "after"] as const).flatMap((period) => {
    const delta = new RollupDelta();
    const inOrder = answers[period].toSorted((a, b) => a.conversationKey - b.conversationKey || a.number - b.number);
    delta.addAnswers(inOrder, judgements, 1);
    return delta.cells().scores.map((cell) => {
      const { tagged, agent, environment, source, tags, facet, value } = cell;
      const sums = Object.fromEntries(columns.map(([name, column]) => [name, cell[column]]));
      return { period, tagged, agent, environment, source, tags, facet, value, ...sums } as Row;
    });
  });
  const slices = groupBy(rows, ({ tagged, agent, facet }) => (agent === EVERY ? `${tagged} ${facet}` : "by agent"));
  const slice = (name: string): Row[] => slices.get(name) ?? [];

  const all = periodsOf(slice("0 all"));
  const difference = differenceOf(all);
  if (difference.verdict !== "worse" && difference.verdict !== "better")
    return { ...difference, causes: [], splits: [] };
  const dimensions = [
    ...FACETS.map((kind) => facetDimension(kind, slice(`0 ${kind}`))),
    ...metadataDimensions(slice("1 all"), metadataKeys),
    ...scopeDimensions(slice("0 all")),
  ];
  const usage = slice("by agent")
    .filter(({ period, tagged }) => period === "after" && !tagged)
    .map((row) => ({ ...row, kind: row.facet }));
  return { ...difference, ...explainChange(all, withInheritance(all, dimensions, usage)) };
}
