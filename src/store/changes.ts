import { sql } from "kysely";
import type { DayRange } from "../core/days.ts";
import {
  type AnswerMetric,
  METRIC_COLUMNS,
  type PeriodRow,
  type Usage,
} from "../core/insights/changes/answer-groups.ts";
import type { Periods } from "../core/insights/changes/types.ts";
import type { Facet } from "../core/insights/measures.ts";
import type { Filter, RollupFilter } from "./filters.ts";
import { type ScoreGrouping, scopeCondition } from "./rollups.ts";
import type { NameRow } from "./schema/rollups.ts";
import { isAnyOf } from "./sql.ts";
import type { Reader } from "./store.ts";

export interface PeriodsFilter extends Filter {
  periods: Periods<DayRange>;
}

/** One metric's sums for each group of a facet, in both periods. */
export async function sumPeriods<By extends ScoreGrouping>(
  { db, dialect }: Reader,
  filter: PeriodsFilter,
  metric: AnswerMetric,
  facet: Facet,
  by: readonly [By, ...By[]],
): Promise<(Record<By, string> & PeriodRow)[]> {
  const groups = sql.join(by.map((column) => sql.ref(column)));
  const sums = Object.entries(METRIC_COLUMNS[metric]).map(([name, column]) => sql.raw(`sum("${column}") as "${name}"`));
  const select = (period: PeriodRow["period"]): unknown => sql`
    select ${sql.lit(period)} as period, ${groups}, ${sql.join(sums)} from daily_scores
    where ${scopeCondition(dialect, { ...filter, days: filter.periods[period] }, "daily_scores", by)} and facet = ${facet}
    group by ${groups} having sum(answers) > 0`;
  const both = sql<Record<By, string> & PeriodRow>`${select("before")} union all ${select("after")}`;
  return (await both.execute(db)).rows;
}

/** Which agents use these values of a facet, and how much. */
export async function usageOf(
  { db, dialect }: Reader,
  filter: RollupFilter,
  metric: AnswerMetric,
  facet: string,
  values: readonly string[],
): Promise<Usage[]> {
  const { rows } = await sql<Usage>`
    select facet as kind, value, agent, sum(${sql.ref(METRIC_COLUMNS[metric].weight)}) as weight from daily_scores
    where ${scopeCondition(dialect, filter, "daily_scores", ["agent"])} and facet = ${facet}
      and ${isAnyOf(dialect, "value", values)}
    group by agent, facet, value having sum(answers) > 0`.execute(db);
  return rows;
}

/** The first day of each value of a facet within the filter. */
export async function firstDays(
  { db, dialect }: Reader,
  filter: RollupFilter,
  facet: Facet,
): Promise<{ value: string; day: string }[]> {
  const { rows } = await sql<{ value: string; day: string }>`
    select value, min(day) as day from daily_scores
    where ${scopeCondition(dialect, filter, "daily_scores", [])} and facet = ${facet} and answers > 0
    group by value`.execute(db);
  return rows;
}

export async function firstSeen(
  { db }: Reader,
  projectKey: number,
  kind: string,
  name: string,
): Promise<number | undefined> {
  const query = db.selectFrom("names").select("firstAt");
  return (await query.where((where) => where.and({ projectKey, kind, name })).executeTakeFirst())?.firstAt;
}

/** The names of one kind that first appeared before `end`, the latest first. */
export function latestNames(
  { db }: Reader,
  projectKey: number,
  kind: string,
  end: number,
  limit: number,
): Promise<NameRow[]> {
  const query = db.selectFrom("names").selectAll().where("projectKey", "=", projectKey).where("kind", "=", kind);
  return query.where("firstAt", "<", end).orderBy("firstAt", "desc").orderBy("name").limit(limit).execute();
}
