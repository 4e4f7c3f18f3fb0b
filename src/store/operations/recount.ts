import { sql } from "kysely";
import { DAY_MS } from "../../core/days.ts";
import {
  type RollupScope,
  SCORE_MEASURES,
  type ScoresCell,
  TOTAL_MEASURES,
  type TotalsCell,
} from "../../core/insights/measures.ts";
import { CLUSTER_SIZE, RollupDelta } from "../../core/insights/rollup-delta.ts";
import { judgementsOf } from "../answers.ts";
import type { AnswerRow } from "../schema/conversations.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader } from "../store.ts";

const CLUSTERS_PER_READ = 400;
/** Adding up in another order differs by far less, as a share of the sum or, near zero, outright. */
const RELATIVE_DRIFT = 1e-10;
const ABSOLUTE_DRIFT = 1e-4;
/** No time zone is further from UTC. */
const ZONE_MS = 15 * 3_600_000;
const WITH_DAYS = [
  "answers",
  "conversations",
  "daily_totals",
  "daily_scores",
  "pipeline_results",
  "daily_pipelines",
  "daily_rubric",
  "pipeline_flags",
] as const;

export interface RollupCells {
  totals: TotalsCell[];
  scores: ScoresCell[];
}

/** One day of a project, with the agents and facets that its rollups hold on any day. */
export interface RollupDay {
  projectKey: number;
  day: string;
  agents: readonly string[];
  facets: readonly string[];
}

/** The days on which a project has rows or rollups, in order. */
export async function daysWithData({ db }: Reader, projectKey: number): Promise<RollupDay[]> {
  const distinct = async (column: string, tables: readonly string[]): Promise<string[]> => {
    const parts = tables.map(
      (table) =>
        sql`select distinct ${sql.id(column)} as value from ${sql.id(table)} where "projectKey" = ${projectKey}`,
    );
    return (await sql<{ value: string }>`${sql.join(parts, sql` union `)}`.execute(db)).rows.map(({ value }) => value);
  };
  const agents = await distinct("agent", ["daily_totals", "daily_scores"]);
  const facets = await distinct("facet", ["daily_scores"]);
  return (await distinct("day", WITH_DAYS)).sort().map((day) => ({ projectKey, day, agents, facets }));
}

/**
 * What must be added to a day's rollups to make them equal a recount; nothing where they do. Read it in one snapshot.
 * Every later write only adds to the rollups too, so the correction stays right however late it is applied.
 */
export async function rollupCorrection(
  reader: Reader,
  { projectKey, day, agents, facets }: RollupDay,
): Promise<RollupCells> {
  const { db, dialect } = reader;
  const counted = await recount(reader, projectKey, day);
  // Naming the columns that stand before the day in the key lets the index find it without reading the other days.
  const among = (column: string, known: readonly string[], fresh: string[]) =>
    isAnyOf(dialect, column, [...new Set([...known, ...fresh])]);
  const ofAgents = among(
    "agent",
    agents,
    [...counted.totals, ...counted.scores].map(({ agent }) => agent),
  );
  const ofFacets = among(
    "facet",
    facets,
    counted.scores.map(({ facet }) => facet),
  );
  const ofDay = sql<boolean>`"projectKey" = ${projectKey} and tagged in (0, 1) and ${ofAgents} and day = ${day}`;
  const totals = await db.selectFrom("daily_totals").selectAll().where(ofDay).execute();
  const scores = await db.selectFrom("daily_scores").selectAll().where(ofDay).where(ofFacets).execute();
  return {
    totals: differences(counted.totals, totals, TOTAL_MEASURES, scopeKey),
    scores: differences(counted.scores, scores, SCORE_MEASURES, (cell) => scopeKey(cell, cell.facet, cell.value)),
  };
}

const scopeKey = ({ tagged, agent, environment, source, tags }: RollupScope, ...more: string[]): string =>
  JSON.stringify([tagged, agent, environment, source, tags, ...more]);

function differences<Measure extends string, Cell extends Record<Measure, number>>(
  counted: readonly Cell[],
  stored: readonly Cell[],
  measures: readonly Measure[],
  keyOf: (cell: Cell) => string,
): Cell[] {
  const [want, have] = [counted, stored].map((cells) => new Map(cells.map((cell) => [keyOf(cell), cell])));
  const corrections: Cell[] = [];
  for (const [key, cell] of new Map([...(have ?? []), ...(want ?? [])])) {
    const [right, found] = [want?.get(key), have?.get(key)];
    const gap = (measure: Measure): number => (right?.[measure] ?? 0) - (found?.[measure] ?? 0);
    const close = (measure: Measure): boolean =>
      Math.abs(gap(measure)) <= ABSOLUTE_DRIFT + RELATIVE_DRIFT * Math.abs(right?.[measure] ?? 0);
    if (measures.every(close)) continue;
    corrections.push({ ...cell, ...Object.fromEntries(measures.map((measure) => [measure, gap(measure)])) });
  }
  return corrections;
}

async function recount(reader: Reader, projectKey: number, day: string): Promise<RollupCells> {
  const { db, dialect } = reader;
  const [from, to] = [Date.parse(day) - ZONE_MS, Date.parse(day) + DAY_MS + ZONE_MS];
  const delta = new RollupDelta();

  const labels = ["day", "agent", "environment", "source", "tags", "unanswered"] as const;
  const groups = await db
    .selectFrom("conversations")
    .select([...labels, sql<number>`count(*)`.as("count")])
    .where(sql<boolean>`"projectKey" = ${projectKey} and "startedAt" between ${from} and ${to} and day = ${day}`)
    .groupBy(labels)
    .execute();
  for (const group of groups) for (let left = group.count; left > 0; left--) delta.addConversation(group, 1);

  // RollupDelta takes whole clusters, so the pages are of each cluster's first answer of the day.
  const clusterStart = sql.raw(`(head.number - (head.number - 1) % ${CLUSTER_SIZE})`);
  const sameDay = sql`other."conversationKey" = head."conversationKey" and other.day = head.day`;
  for (let last = { at: from, key: 0 }; ; ) {
    const { rows: heads } = await sql<typeof last>`select at, key from answers head
      where "projectKey" = ${projectKey} and (at, key) > (${last.at}, ${last.key}) and at <= ${to} and day = ${day}
        and (number = ${clusterStart} or not exists (
          select 1 from answers other where ${sameDay} and other.number between ${clusterStart} and head.number - 1))
      order by at, key limit ${sql.lit(CLUSTERS_PER_READ)}`.execute(db);
    if (heads.length === 0) return delta.cells();
    last = heads.at(-1) as typeof last;
    const { rows: answers } = await sql<AnswerRow>`select other.* from answers head cross join answers other
      where ${isAnyOf(
        dialect,
        "head.key",
        heads.map(({ key }) => key),
      )} and ${sameDay}
        and other.number >= head.number and other.number < ${clusterStart} + ${sql.lit(CLUSTER_SIZE)}
      order by other."conversationKey", other.number`.execute(db);
    delta.addAnswers(answers, await judgementsOf(reader, answers), 1);
  }
}
