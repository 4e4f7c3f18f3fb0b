import { type Expression, type SqlBool, sql } from "kysely";
import type { FilterQuery } from "../../api/common.ts";
import { EVERY } from "../../core/insights/measures.ts";
import { agentSlice, PLAIN, type rollupCells, SCOPE_COLUMNS } from "../../core/pipelines/rollup.ts";
import type { PipelineMeasure } from "../../core/pipelines/sums.ts";
import { allOf, filterConditions, type RollupFilter, rollupFilter } from "../filters.ts";
import type { Project } from "../projects.ts";
import type { Dialect, Reader, Tx } from "../store.ts";

export interface PipelineFilter extends RollupFilter {
  channel?: string;
}

export type PipelineGrouping = "day" | "agent" | "environment" | "channel" | "source";

export function pipelineFilter(
  project: Project,
  query: FilterQuery & { channel?: string },
  now: number,
): PipelineFilter {
  return { ...rollupFilter(project, query, now), channel: query.channel };
}

export async function addCells(tx: Tx, projectKey: number, cells: ReturnType<typeof rollupCells>): Promise<void> {
  const inProject = <Cell extends object>(cell: Cell): Cell & { projectKey: number } =>
    Object.assign(cell, { projectKey });
  const key = ["projectKey", ...SCOPE_COLUMNS] as const;
  await tx.insertMany("daily_pipelines", cells.sums.map(inProject), { key, action: "add" });
  await tx.insertMany("daily_rubric", cells.rubric.map(inProject), { key: [...key, "dimension"], action: "add" });
}

/** The conditions on every label but the day. */
export function labelConditions(dialect: Dialect, filter: PipelineFilter, table: string): Expression<SqlBool>[] {
  const channel = filter.channel === undefined ? [] : [sql<SqlBool>`channel = ${filter.channel}`];
  return [...filterConditions(dialect, filter, table), ...channel];
}

/** Picks the narrowest slice that can answer; see core/pipelines/rollup.ts. */
function scopeCondition(
  dialect: Dialect,
  filter: PipelineFilter,
  table: string,
  by: readonly PipelineGrouping[],
): Expression<SqlBool> {
  const eachAgent = filter.agent === undefined && by.includes("agent");
  const listing = eachAgent && !by.includes("environment") && !by.includes("channel");
  const slice = filter.tags[0] ?? (listing ? agentSlice(filter.environment, filter.channel) : PLAIN);
  const agents = sql`select name from names where "projectKey" = ${filter.projectKey} and kind = 'agent'`;
  return allOf([
    ...labelConditions(dialect, eachAgent ? filter : { ...filter, agent: filter.agent ?? EVERY }, table),
    ...(eachAgent ? [sql<SqlBool>`agent in (${agents})`] : []),
    sql`slice = ${slice} and day >= ${filter.days.from} and day <= ${filter.days.to}`,
  ]);
}

/**
 * The sums of `measures` for each group that has results. Grouped by agent, a conversation counts for each agent that
 * took part; otherwise once. For one tag's sums, put its fragment in the filter.
 */
export async function sumPipelines<By extends PipelineGrouping, Measure extends PipelineMeasure>(
  { db, dialect }: Reader,
  filter: PipelineFilter,
  by: readonly By[],
  measures: readonly Measure[],
): Promise<(Record<By, string> & Record<Measure, number>)[]> {
  const groups = by.map((column) => sql.ref(column));
  const sums = measures.map((measure) => sql.raw(`sum("${measure}") as "${measure}"`));
  const { rows } = await sql<Record<By, string> & Record<Measure, number>>`
    select ${sql.join([...groups, ...sums])} from daily_pipelines
    where ${scopeCondition(dialect, filter, "daily_pipelines", by)}
    ${by.length > 0 ? sql`group by ${sql.join(groups)}` : sql``} having sum(conversations) > 0`.execute(db);
  return rows;
}

/** The most graded dimensions first. */
export async function sumRubric(
  { db, dialect }: Reader,
  filter: PipelineFilter,
  limit: number,
): Promise<{ dimension: string; count: number; sum: number }[]> {
  const { rows } = await sql<{ dimension: string; count: number; sum: number }>`
    select dimension, sum(count) as count, sum(sum) as sum from daily_rubric
    where ${scopeCondition(dialect, filter, "daily_rubric", [])}
    group by dimension having sum(count) > 0 order by 2 desc, dimension limit ${limit}`.execute(db);
  return rows;
}

export async function lastDayWithResults({ db }: Reader, projectKey: number): Promise<string | null> {
  const row = await db
    .selectFrom("daily_pipelines")
    .select("day")
    .where((where) => where.and({ projectKey, slice: PLAIN, agent: EVERY }))
    .where("conversations", ">", 0)
    .orderBy("day", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.day ?? null;
}
