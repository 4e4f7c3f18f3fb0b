import { type Expression, type SqlBool, sql } from "kysely";
import {
  EVERY,
  type Facet,
  NO_TOTALS,
  SCORE_MEASURES,
  type ScoreSums,
  TOTAL_MEASURES,
  type Totals,
} from "../core/insights/measures.ts";
import type { RollupDelta } from "../core/insights/rollup-delta.ts";
import { allOf, filterConditions, type RollupFilter } from "./filters.ts";
import type { Dialect, Reader, Tx } from "./store.ts";

const SCOPE = ["projectKey", "tagged", "agent", "day", "environment", "source", "tags"] as const;

export async function applyDelta(tx: Tx, projectKey: number, delta: Pick<RollupDelta, "cells">): Promise<void> {
  const { totals, scores } = delta.cells();
  const inProject = <Cell extends object>(cell: Cell): Cell & { projectKey: number } =>
    Object.assign(cell, { projectKey });
  await tx.insertMany("daily_totals", totals.map(inProject), { key: SCOPE, action: "add" });
  await tx.insertMany("daily_scores", scores.map(inProject), { key: [...SCOPE, "facet", "value"], action: "add" });
}

export type ScoreGrouping = "value" | "day" | "agent" | "environment" | "source" | "tags";

/** Picks the narrowest rows that can answer: those of one agent or with tags only where the query needs them. */
export function scopeCondition(
  dialect: Dialect,
  filter: RollupFilter,
  table: string,
  by: readonly ScoreGrouping[],
): Expression<SqlBool> {
  const tagged = filter.tags.length > 0 || by.includes("tags");
  const eachAgent = filter.agent === undefined && by.includes("agent");
  const agents = sql`select name from names where "projectKey" = ${filter.projectKey} and kind = 'agent'`;
  return allOf([
    ...filterConditions(dialect, eachAgent ? filter : { ...filter, agent: filter.agent ?? EVERY }, table),
    ...(eachAgent ? [sql<SqlBool>`agent in (${agents})`] : []),
    sql`tagged = ${sql.lit(tagged ? 1 : 0)} and day >= ${filter.days.from} and day <= ${filter.days.to}`,
  ]);
}

const sums = (measures: readonly string[]): Expression<unknown> =>
  sql.raw(measures.map((measure) => `sum("${measure}") as "${measure}"`).join(", "));

export async function sumTotals({ db, dialect }: Reader, filter: RollupFilter): Promise<Totals> {
  const where = scopeCondition(dialect, filter, "daily_totals", []);
  const { rows } =
    await sql<Totals>`select ${sums(TOTAL_MEASURES)} from daily_totals where ${where} having count(*) > 0`.execute(db);
  return rows[0] ?? NO_TOTALS;
}

/** The sums of one facet for each group that has answers, largest first. */
export async function sumScores<By extends ScoreGrouping>(
  { db, dialect }: Reader,
  filter: RollupFilter,
  facet: Facet,
  by: readonly [By, ...By[]],
  limit = 1_000_000,
): Promise<(Record<By, string> & ScoreSums)[]> {
  const groups = sql.join(by.map((column) => sql.ref(column)));
  const { rows } = await sql<Record<By, string> & ScoreSums>`
    select ${groups}, ${sums(SCORE_MEASURES)} from daily_scores
    where ${scopeCondition(dialect, filter, "daily_scores", by)} and facet = ${facet}
    group by ${groups} having sum(answers) > 0 order by sum(answers) desc, ${groups} limit ${limit}`.execute(db);
  return rows;
}

export async function lastDayWithAnswers({ db }: Reader, projectKey: number): Promise<string | null> {
  const row = await db
    .selectFrom("daily_scores")
    .select("day")
    .where((where) => where.and({ projectKey, tagged: 0, agent: EVERY, facet: "all" }))
    .where("answers", ">", 0)
    .orderBy("day", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.day ?? null;
}
