import { sql } from "kysely";
import { EVERY } from "../../core/insights/measures.ts";
import { allOf, filterConditions } from "../filters.ts";
import type { Reader } from "../store.ts";
import type { PipelineFilter } from "./rollups.ts";

export interface RulesSums {
  rulesSum: number;
  rulesCount: number;
}

/**
 * Each agent's rules score, and the environments behind them, from the answers' rollups. Unlike `sumScores` it takes
 * a channel, and reads just the two sums that a hundred agents leave time for.
 */
export async function rulesByAgent(
  { db, dialect }: Reader,
  filter: PipelineFilter,
): Promise<{ agents: (RulesSums & { agent: string })[]; environments: string[] }> {
  const { projectKey, agent, channel, days, tags } = filter;
  const scope = allOf([
    ...filterConditions(dialect, { ...filter, agent: undefined }, "daily_scores"),
    sql`tagged = ${sql.lit(tags.length > 0 ? 1 : 0)} and day >= ${days.from} and day <= ${days.to}`,
    channel === undefined ? sql`facet = 'all'` : sql`facet = 'channel' and value = ${channel}`,
  ]);
  const names = agent ?? sql`select name from names where "projectKey" = ${projectKey} and kind = 'agent'`;
  const [agents, environments] = await Promise.all([
    sql<RulesSums & { agent: string }>`
      select agent, sum("rulesSum") as "rulesSum", sum("rulesCount") as "rulesCount" from daily_scores
      where ${scope} and agent in (${names}) group by agent having sum(answers) > 0`.execute(db),
    sql<{ environment: string }>`
      select distinct environment from daily_scores where ${scope} and agent = ${agent ?? EVERY} and answers > 0`.execute(
      db,
    ),
  ]);
  return { agents: agents.rows, environments: environments.rows.map((row) => row.environment) };
}
