import { type Expression, type SqlBool, sql } from "kysely";
import type { Page, PageQuery } from "../../api/common.ts";
import type { ScoreBand } from "../../api/monitor.ts";
import { EVERY } from "../../core/insights/measures.ts";
import { flagBits, flagsIn, healthOf } from "../../core/pipelines/score.ts";
import type { FlagReason } from "../../core/pipelines/types.ts";
import { allOf } from "../filters.ts";
import { pageOf, readCursor } from "../paging.ts";
import type { PipelineFlagRow, PipelineResultRow } from "../schema/pipelines.ts";
import type { Reader } from "../store.ts";
import { labelConditions, type PipelineFilter, sumPipelines } from "./rollups.ts";

const rankOf = (health: number | null): number => Math.round((health ?? 2) * 1e9);

/** The least and the greatest rank of each band. */
const RANKS: Record<ScoreBand, [number, number]> = {
  low: [0, rankOf(0.5) - 1],
  middle: [rankOf(0.5), rankOf(0.7)],
  high: [rankOf(0.7) + 1, rankOf(1)],
};

/** Up to this many rows in a range are sorted. More are so dense in the list's own order that a page fills quickly. */
const MAX_SORTED = 3000;

/** The list's rows for one conversation's results; none unless it is flagged and can still be opened. */
export function flagRows(results: readonly PipelineResultRow[]): PipelineFlagRow[] {
  const flags = results.reduce((bits, result) => bits | result.flags, 0);
  const [first] = results;
  if (!first?.conversationId || flags === 0) return [];
  const { projectKey, conversationKey, day, environment, channel, source, tags } = first;
  const rank = rankOf(healthOf(results.map((result) => ({ score: result.score, flags: flagsIn(result.flags) }))));
  return [EVERY, ...(JSON.parse(first.agents) as string[])].map((agent) => {
    return {
      projectKey,
      conversationKey,
      agent,
      day,
      environment,
      channel,
      source,
      tags,
      rank,
      age: 0 - first.at,
      flags,
    };
  });
}

async function countFlagged(reader: Reader, filter: PipelineFilter): Promise<number> {
  return (await sumPipelines(reader, filter, [], ["flaggedConversations"]))[0]?.flaggedConversations ?? 0;
}

type Listed = Pick<PipelineFlagRow, "rank" | "age" | "conversationKey">;

/** Worst first, then newest first. */
export async function pageOfFlagged(
  reader: Reader,
  filter: PipelineFilter,
  { reason, score, limit, cursor }: PageQuery & { reason?: FlagReason; score?: ScoreBand },
): Promise<Page<Listed>> {
  const { projectKey, agent, days } = filter;
  const after = readCursor(cursor, [0, 0, 0])?.map(Math.trunc);
  const [matching, inRange] = await Promise.all([
    countFlagged(reader, filter),
    countFlagged(reader, { projectKey, agent, days, tags: [] }),
  ]);
  if (matching === 0) return { items: [], nextCursor: null };

  // SQLite has no statistics to choose an index by; a plus sign keeps it from using one for that column.
  const sqlite = reader.dialect === "sqlite";
  const rank = sql.raw(sqlite && inRange <= MAX_SORTED ? "+rank" : "rank");
  const day = sql.raw(sqlite && inRange > MAX_SORTED ? "+day" : "day");
  const conditions: Expression<SqlBool>[] = [
    ...labelConditions(reader.dialect, { ...filter, agent: agent ?? EVERY }, "pipeline_flags"),
    sql`${day} >= ${days.from} and ${day} <= ${days.to}`,
  ];
  if (reason) conditions.push(sql`(flags & ${flagBits([reason])}) <> 0`);
  if (score) conditions.push(sql`${rank} >= ${RANKS[score][0]} and ${rank} <= ${RANKS[score][1]}`);
  if (after) conditions.push(sql`(${rank}, age, "conversationKey") > (${sql.join(after)})`);
  const { rows } = await sql<Listed>`
    select rank, age, "conversationKey" from pipeline_flags where ${allOf(conditions)}
    order by ${rank}, age, "conversationKey" limit ${limit + 1}`.execute(reader.db);
  return pageOf(rows, limit, (row) => [row.rank, row.age, row.conversationKey]);
}
