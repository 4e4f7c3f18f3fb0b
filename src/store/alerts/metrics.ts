import { type RawBuilder, sql } from "kysely";
import type { Bucket } from "../../core/alerts/readings.ts";
import type { AlertMetric } from "../../core/alerts/rule.ts";
import { PIPELINES_JUDGE, pipelineMetric } from "../../core/pipelines/metrics.ts";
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
  // A cross join keeps SQLite from starting with all of a project's scores.
  const evaluations = sql`answers a cross join scores e where e."subjectKey" = a.key and ${answers}`;
  const once = sql`1 as w, 1 as n`;
  const failed = sql`case when status = 'failed' then 100 else 0 end as v, ${once}`;
  const judged = sql`status in ('scored', 'failed') and (kind in ('grade', 'evaluator') or metric = ${PIPELINES_JUDGE})`;
  switch (metric) {
    case "rules":
      return sql`select at, "rulesScore" as v, ${once} from answers a where ${answers} and "rulesScore" is not null`;
    case "evaluators":
      // Complaints alone make no estimate, so only sampled scores count towards the least that a rule needs.
      return sql`select at, e."firstValue" * e.weight as v, e.weight as w, e.sampled as n
        from ${evaluations} and e.kind = 'grade' and e.value is not null and e.weight > 0`;
    case "pipeline": {
      const tookPart =
        filter.agent === undefined ? sql`` : sql`and ${contains(dialect, "r.agents", JSON.stringify(filter.agent))}`;
      return sql`select at, value as v, ${once} from scored_conversations r cross join scores e
        where ${matchesFilter(dialect, { ...filter, agent: undefined }, "r", "at")} and e."subjectKey" = r.key
          and e.metric = ${pipelineMetric(filter.pipeline as PipelineKey)} and value is not null ${tookPart} ${loud("r.key")}`;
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
      return sql`select at, ${failed} from ${evaluations} and ${judged}
        union all select "startedAt", ${failed} from conversations c cross join scores e
          where e."subjectKey" = c.key and ${conversations} and ${judged}`;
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
