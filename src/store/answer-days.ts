import { type Expression, type SqlBool, sql } from "kysely";
import type { AnswerFilterQuery } from "../api/answers.ts";
import { addDays, DAY_MS, startOfDay, type TimeRange } from "../core/days.ts";
import type { Facet } from "../core/insights/measures.ts";
import type { RollupFilter, RowFilter } from "./filters.ts";
import { scopeCondition } from "./rollups.ts";
import type { Reader } from "./store.ts";

/** Runs of days that lie closer than this are searched together, which bounds the number of queries. */
const JOINED_GAP_MS = 5 * DAY_MS;

async function daysWhere(
  { db, dialect }: Reader,
  table: string,
  filter: RollupFilter,
  condition: Expression<SqlBool>,
): Promise<string[]> {
  const where = scopeCondition(dialect, filter, table, []);
  const { rows } = await sql<{
    day: string;
  }>`select distinct day from ${sql.table(table)} where ${where} and ${condition}`.execute(db);
  return rows.map(({ day }) => day);
}

function daysWithValue(reader: Reader, filter: RollupFilter, facet: Facet, value: string): Promise<string[]> {
  // A prompt's key alone stands for all its versions. "A" follows "@".
  const versions = facet === "prompt" ? sql`or (value >= ${`${value}@`} and value < ${`${value}A`})` : sql``;
  return daysWhere(
    reader,
    "daily_scores",
    filter,
    sql`facet = ${facet} and (value = ${value} ${versions}) and answers > 0`,
  );
}

/** The days that can hold a match, by the one filter that is likely the rarest. Undefined where there is no such filter. */
function daysWithMatches(
  reader: Reader,
  filter: RollupFilter,
  query: AnswerFilterQuery,
): Promise<string[]> | undefined {
  const rated = query.rating && (query.rating === "helpful" ? "helpful" : "notHelpful");
  const rule = query.failedRule ?? query.rule;
  const builtIn = query.signal ? `${query.signal}Sum` : query.handoff ? "handoffsSum" : rule && `${rule}Count`;
  const facet = (["prompt", "skill", "tool", "model", "channel"] as const satisfies Facet[]).find(
    (each) => query[each] !== undefined,
  );
  if (facet) return daysWithValue(reader, filter, facet, query[facet] ?? "");
  if (rated) return daysWhere(reader, "daily_totals", filter, sql`${sql.ref(rated)} > 0`);
  if (builtIn) return daysWhere(reader, "daily_builtins", filter, sql`facet = 'all' and ${sql.ref(builtIn)} > 0`);
  const plain = filter.source === undefined && filter.environment === undefined && filter.tags.length === 0;
  return plain ? undefined : daysWithValue(reader, filter, "all", "");
}

/**
 * The stretches of time, newest first, in which the rollups say that answers can fit the query. Without them a filter
 * that nothing recent fits, such as last month's prompt, would read every answer since.
 */
export async function timesWithMatches(
  reader: Reader,
  { time, ...filter }: RowFilter,
  query: AnswerFilterQuery,
  timeZone: string,
): Promise<TimeRange[]> {
  const days = await daysWithMatches(reader, { ...filter, days: { from: "0000", to: "9999" } }, query);
  if (!days) return [time];
  const runs: { from: string; to: string }[] = [];
  for (const day of days.toSorted().reverse()) {
    const run = runs.at(-1);
    if (run && Date.parse(run.from) - Date.parse(day) <= JOINED_GAP_MS) run.from = day;
    else runs.push({ from: day, to: day });
  }
  // A day more at each end covers answers that are still filed under an earlier time zone.
  const startOf = (day: string, offset: number): number => startOfDay(addDays(day, offset), timeZone);
  return runs
    .map(({ from, to }) => ({
      start: Math.max(time.start, startOf(from, -1)),
      end: Math.min(time.end, startOf(to, 2)),
    }))
    .filter(({ start, end }) => start < end);
}
