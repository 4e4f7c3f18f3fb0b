import {
  type AnswerMetric,
  FACETS,
  facetDimension,
  heirsOf,
  metadataDimensions,
  periodsOf,
  scopeDimensions,
  withInheritance,
} from "../../core/insights/changes/answer-groups.ts";
import type { Dimension } from "../../core/insights/changes/types.ts";
import { type PeriodsFilter, sumPeriods, usageOf } from "../../store/changes.ts";
import type { Reader } from "../../store/store.ts";
import type { Subject } from "./subject.ts";

/** The rules score or the evaluators' estimate. */
export async function answerScores(
  reader: Reader,
  filter: PeriodsFilter,
  metric: AnswerMetric,
  metadataKeys: readonly string[],
): Promise<Subject> {
  const totals = await sumPeriods(reader, filter, metric, "all", ["source", "environment"]);
  const all = periodsOf(totals);

  const facet = async (kind: (typeof FACETS)[number]): Promise<Dimension> => {
    const { agent } = filter;
    if (kind === "agent" && agent !== undefined)
      return facetDimension(
        kind,
        totals.map((row) => ({ ...row, value: agent })),
      );
    return facetDimension(kind, await sumPeriods(reader, filter, metric, kind, ["value"]));
  };
  const dimensions = async (): Promise<Dimension[]> => {
    const [facets, tagged] = await Promise.all([
      Promise.all(FACETS.map(facet)),
      metadataKeys.length > 0 ? sumPeriods(reader, filter, metric, "all", ["tags"]) : [],
    ]);
    const found = [...facets, ...metadataDimensions(tagged, metadataKeys), ...scopeDimensions(totals)];
    const later = { ...filter, days: filter.periods.after };
    const usage = heirsOf(found).map(({ kind, values }) => usageOf(reader, later, metric, kind, values));
    return withInheritance(all, found, (await Promise.all(usage)).flat());
  };
  return { all, dimensions };
}
