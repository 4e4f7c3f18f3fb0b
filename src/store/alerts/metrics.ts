import { type RawBuilder, sql } from "kysely";
import type { Bucket } from "../../core/alerts/readings.ts";
import type { AlertMetric } from "../../core/alerts/rule.ts";
import type { PipelineKey } from "../../core/pipelines/types.ts";
import { matchesFilter, type RowFilter } from "../filters.ts";
import type { AnswerRow } from "../schema/conversations.ts";
import { contains } from "../sql.ts";
import type { Dialect, Reader } from "../store.ts";

export type StoredMetric = Exclude<AlertMetric, "sql" | "budget">;

export interface MetricFilter extends RowFilter {
  pipeline: PipelineKey | null;
  /** Whether what came by a quiet import counts. */
  withQuiet: boolean;
}

/** A metric's single observations, each with its time `at`, a value `v`, a weight `w` and `n` samples. */
function observations(dialect: Dialect, metric: StoredMetric, filter: MetricFilter): RawBuilder<unknown> {
  const answers = sql`${matchesFilter(dialect, filter, "a", "at")} ${sql.raw(filter.withQuiet ? "" : "and a.quiet = 0")}`;
  const loud = (key: string): RawBuilder<unknown> =>
    sql.raw(
      filter.withQuiet
        ? ""
        : `and not exists (select 1 from answers q where q."conversationKey" = ${key} and q.quiet = 1)`,
    );
  const conversations = sql`${matchesFilter(dialect, filter, "c", "startedAt")} ${loud("c.key")}`;
  // A cross join keeps SQLite from starting with all of a project's evaluations.
  const evaluations = sql`answers a cross join evaluations e where e."answerKey" = a.key and ${answers}`;
  const once = sql`1 as w, 1 as n`;
  const failed = sql`case when status = 'failed' then 100 else 0 end as v, ${once}`;
  switch (metric) {
    case "rules":
      return sql`select at, "rulesScore" as v, ${once} from answers a where ${answers} and "rulesScore" is not null`;
    case "evaluators":
      return sql`select at, coalesce(e."firstScore", e.score) / chance as v, 1 / chance as w, 1 as n
        from ${evaluations} and e.score is not null`;
    case "pipeline": {
      const tookPart =
        filter.agent === undefined ? sql`` : sql`and ${contains(dialect, "r.agents", JSON.stringify(filter.agent))}`;
      return sql`select at, score as v, ${once} from pipeline_results r
        where ${matchesFilter(dialect, { ...filter, agent: undefined }, "r", "at")} and pipeline = ${filter.pipeline}
          and score is not null ${tookPart} ${loud('r."conversationKey"')}`;
    }
    case "tool_failures": {
      const tools = sql.raw(dialect === "sqlite" ? "json_each(a.tools)" : "json_array_elements(a.tools::json)");
      const [calls, errors] = [1, 2].map((index) => sql.raw(`cast(t.value ->> ${index} as integer)`));
      return sql`select at, 100 * ${errors} as v, ${calls} as w, ${calls} as n
        from answers a cross join ${tools} t where ${answers} and a.tools <> '[]'`;
    }
    case "not_helpful":
      return sql`select at, case when rating = 'not_helpful' then 100 else 0 end as v, ${once}
        from answers a where ${answers} and rating is not null`;
    case "unanswered":
      return sql`select "startedAt" as at, 1 as v, ${once} from conversations c where ${conversations} and unanswered = 1`;
    case "no_traffic":
      return sql`select at, 1 as v, ${once} from answers a where ${answers}`;
    case "judge_failures":
      return sql`select at, ${failed} from ${evaluations} and status in ('scored', 'failed')
        union all select "startedAt", ${failed} from conversations c cross join pipeline_runs r
          where r."conversationKey" = c.key and ${conversations} and status in ('scored', 'failed')`;
  }
}

/** A metric's sums for each stretch of `bucketMs` in the filter's range that has any. */
export async function sumMetric(
  { db, dialect }: Reader,
  metric: StoredMetric,
  filter: MetricFilter,
  bucketMs: number,
): Promise<Bucket[]> {
  const total = (column: string): RawBuilder<number> => sql.raw(`cast(sum(${column}) as double precision)`);
  const { rows } = await sql<Bucket>`
    select (at - cast(${filter.time.start} as bigint)) / cast(${bucketMs} as bigint) as slot,
      ${total("v")} as sum, ${total("w")} as weight, ${total("n")} as samples
    from (${observations(dialect, metric, filter)}) as observed group by 1`.execute(db);
  return rows;
}

/** When the filter's first answer was given, at any time. */
export async function firstAnswerAt(
  { db, dialect }: Reader,
  filter: Omit<RowFilter, "time">,
): Promise<number | undefined> {
  const ever = { ...filter, time: { start: 0, end: Number.MAX_SAFE_INTEGER } };
  const query = db
    .selectFrom("answers")
    .select("at")
    .where(matchesFilter(dialect, ever, "answers", "at"));
  return (await query.orderBy("at").limit(1).executeTakeFirst())?.at;
}

export function latestAnswers({ db, dialect }: Reader, filter: RowFilter, limit: number): Promise<AnswerRow[]> {
  const query = db
    .selectFrom("answers")
    .selectAll()
    .where(matchesFilter(dialect, filter, "answers", "at"));
  return query.orderBy("at", "desc").limit(limit).execute();
}
