import { sql } from "kysely";
import { OVERALL_MEASURES, type OverallSums } from "../core/insights/changes/overall.ts";
import { EVERY } from "../core/insights/measures.ts";
import { allOf, filterConditions, type RollupFilter } from "./filters.ts";
import { isAnyOf } from "./sql.ts";
import type { Reader } from "./store.ts";

/** The pipelines' sums for each of these tags, given as fragments, in one query. */
export async function sumOverallByTag(
  { db, dialect }: Reader,
  filter: RollupFilter,
  fragments: readonly string[],
): Promise<(OverallSums & { slice: string })[]> {
  const sums = OVERALL_MEASURES.map((measure) => sql.raw(`sum("${measure}") as "${measure}"`));
  const where = allOf([
    ...filterConditions(dialect, { ...filter, agent: filter.agent ?? EVERY }, "daily_pipelines"),
    isAnyOf(dialect, "slice", fragments),
    sql`day >= ${filter.days.from} and day <= ${filter.days.to}`,
  ]);
  const query = sql<OverallSums & { slice: string }>`
    select slice, ${sql.join(sums)} from daily_pipelines where ${where} group by slice`;
  return (await query.execute(db)).rows;
}
